"""From tables to Matplotlib figures, and from those to the bytes of their files.

Of the analysis, it may import `tables`.
"""
