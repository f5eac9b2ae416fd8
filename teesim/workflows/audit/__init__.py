"""`teesim audit`: plays threat scenarios inside the simulated machine."""
