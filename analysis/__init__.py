"""Tables, figures, claims and reports, all made from a result store.

It may import teesim's packages up to `experiments`, and runs no simulation. Of its own packages,
each imports only those before it: tables, plots, claims, then papers and validation, then reports.
"""
