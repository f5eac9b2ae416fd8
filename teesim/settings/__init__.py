"""Settings: their kinds, their declarations, and how those of one point are resolved."""
