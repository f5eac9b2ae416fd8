"""A folder for each design that needs code in the harness, behind the protocol jobs/design.py.

Each is found by its name. It may import common, settings, build and jobs, and no other design.
"""
