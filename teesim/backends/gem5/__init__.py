"""The gem5 back end. docs/guides/gem5.md describes it."""
