#!/usr/bin/env python3
"""The command line, the same as `teesim`."""

from teesim.cli import main

if __name__ == "__main__":
    main()
