"""COFFER in the harness. docs/designs/coffer.md describes the design."""
