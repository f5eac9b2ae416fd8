"""From a store to data frames: points, overheads, costs, means, fronts and comparisons.

It imports no other package of the analysis, and draws nothing.
"""
