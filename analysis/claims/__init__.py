"""Published claims, how a reproduction is judged against them, and what a `Subject` offers.

Of the analysis, it may import `tables` and `plots`.
"""
