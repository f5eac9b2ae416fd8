"""The command line: it parses options, calls workflows, and prints.

It may import any other package. Nothing slow is imported until Ctrl-C can be handled, and a command
imports its workflow only when it runs, so that neither --help nor another command waits for that.
"""

import gc
import os
import signal
import sys

INTERRUPTED = 130
# Start-up makes fewer than this, and hardly any is garbage.
OBJECTS_BETWEEN_COLLECTIONS = 200_000


def _quit(*_: object) -> None:
    os._exit(INTERRUPTED)


def main() -> None:
    # SIGTERM comes at a batch job's time limit. A job in the background ignores SIGINT.
    stops = [signal.SIGTERM] + [signal.SIGINT] * (signal.getsignal(signal.SIGINT) != signal.SIG_IGN)
    stopped = False

    def unwind(*_: object) -> None:
        nonlocal stopped
        stopped = True
        raise KeyboardInterrupt

    for each in stops:
        signal.signal(each, _quit)
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    from teesim.cli.app import run

    try:
        try:
            for each in stops:
                signal.signal(each, unwind)
            run()
        finally:
            for each in stops:
                signal.signal(each, _quit)
            gc.freeze()  # or Python would go through every object several times as it exits
    except BaseException:
        # A library that is being imported may turn the interrupt into an error of its own.
        if stopped:
            sys.exit(INTERRUPTED)
        raise
