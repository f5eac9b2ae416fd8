"""Runs one job, and turns what the simulator and the firmware report into a Result.

It may import jobs and what lies below that. It reaches a design, a host or a back end only
through its protocol.
"""
