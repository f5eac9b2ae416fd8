"""Turns the settings' declarations into structs for C and C++, so that the compiler checks keys.

It imports teesim.common, teesim.settings and the cache, and runs no compiler.
"""
