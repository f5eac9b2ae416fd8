"""The hardware model against measurements on silicon.

It imports no other check's folder.
"""
