"""`teesim audit`: runs attacks inside the simulated machine, and gives each scenario's outcome.

It may import any package before `workflows`, and finds the designs' own attacks by name.
"""
