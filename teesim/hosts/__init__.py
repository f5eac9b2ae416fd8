"""A folder for each host, behind the protocol jobs/host.py.

Each is found by its name. It may import common, settings, build and jobs, and no other host.
"""
