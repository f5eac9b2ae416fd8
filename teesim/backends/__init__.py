"""A folder for each back end, behind the protocol jobs/backend.py.

Each is found by its name. It may import common, settings, build and jobs, and no other back end.
"""
