"""`teesim confirm`: replays windows of a run on a slower and truer back end.

sampling.py chooses the windows, handover.py replays each on both back ends, windows.py judges it,
and estimate.py turns their ratios into the run's. confirmation.py joins these.
"""
