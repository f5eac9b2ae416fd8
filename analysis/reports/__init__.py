"""What a study leaves in its folder: CSV files, figures, pages and report.html.

It may import the rest of the analysis, but knows no paper by name: see `subjects`.
"""
