"""A folder's SQLite store: each result under the hash of what ran, and the latest study's points.

It may import measure and what lies below that. It knows nothing of experiments.
"""

FILE_NAME = "results.sqlite"
