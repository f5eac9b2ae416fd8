"""`confirm`: windows of a run, replayed on a slower and truer back end.

sampling.py chooses the windows, handover.py replays each on both back ends, estimate.py turns
their ratios into the run's, and confirmation.py joins the three.
"""
