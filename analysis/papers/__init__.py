"""A folder for each paper that `teesim reproduce` knows, and one for the designs side by side.

A folder has a module for each figure, the paper's claims in published.toml, and its own helpers.
It may import `tables`, `plots` and `claims`, but no other paper's folder.
"""
