"""Checks of the simulator itself, with a folder for each thing that it is set against.

Of the analysis, it may import `tables`, `plots` and `claims`.
"""
