"""The same points on Spike and on gem5."""
