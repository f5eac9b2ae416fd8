"""The hardware model against the cores' RTL, on which the same points run.

It imports no other check's folder.
"""
