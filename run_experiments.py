#!/usr/bin/env python3
"""The command line, the same as `teesim`."""

import sys

if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036 (pip has not checked it for a script)
        sys.exit("teesim needs Python 3.11 or later, and this is " + sys.version.split()[0])

    from teesim.cli import main

    main()
