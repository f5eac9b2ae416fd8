"""From an experiment file to a study and its points: axes, repeats, goals and shards.

It may import store and what lies below that. Nothing here builds or simulates.
"""
