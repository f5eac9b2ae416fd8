"""HyperEnclave in the harness. docs/designs/hyperenclave.md describes the design."""
