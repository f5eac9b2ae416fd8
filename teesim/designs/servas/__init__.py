"""SERVAS in the harness. docs/designs/servas.md describes the design."""
