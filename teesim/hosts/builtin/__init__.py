"""host=builtin: a small kernel of our own. docs/internals/host.md describes it."""
