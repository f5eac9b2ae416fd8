"""Builds the simulator, firmware and workloads on first use, into a cache keyed by content."""
