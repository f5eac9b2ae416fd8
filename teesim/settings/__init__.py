"""Settings: their kinds and declarations, the files in configs/ and workloads/, and a point.

It may import only common.
"""
