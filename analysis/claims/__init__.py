"""Published claims, how a reproduction is judged against them, and the protocol of a `Subject`.

Of the analysis, it may import `tables` and `plots`.
"""
