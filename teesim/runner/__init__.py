"""Plans a study's runs, and simulates them in parallel: on threads here, or on a Dask cluster.

It may import experiments and what lies below that.
"""
