"""What the commands and the Python API do, with a module for each verb.

The verbs share folder.py, preview.py, exports.py and overwrites.py. This package may import any
other but cli. Most of analysis loads pandas, so it is imported where it is used.
"""
