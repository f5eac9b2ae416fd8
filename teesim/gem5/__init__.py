"""The gem5 back end. docs/gem5.md describes it."""
