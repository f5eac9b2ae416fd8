"""From settings to a point, and from a point to a job: all that will run, and its simulation.

The protocols Design, Host and Backend are here, and so is Result. It may import common, settings
and build. It finds the implementations of its protocols by name, and imports none of them.
"""
