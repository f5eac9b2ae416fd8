"""ZION in the harness. docs/designs/zion.md describes the design."""
