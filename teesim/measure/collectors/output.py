"""What the programs gave back: each enclave's output, exit code and metrics, and their files."""

from ctypes import c_int64

from teesim.jobs.records import process_author
from teesim.jobs.report import EnclaveTimes
from teesim.jobs.result import Enclave
from teesim.measure import streams
from teesim.measure.collectors import Collected
from teesim.measure.finished import FinishedRun
from teesim.measure.status import not_exited
from teesim.settings import metrics

CONSOLE_LIMIT = 80 << 20  # as in sim/common/console.h


def _enclave(run: FinishedRun, seen: EnclaveTimes) -> Enclave:
    """`seen` is the simulator's account of it. Once output is lost, no metric is surely last."""
    job, log = run.job, run.log
    settings, number = job.point.settings, seen.id
    frequency, process = settings["core.frequency"], process_author(number)
    code, client_code = log.exit_codes.get(number), log.process_exit_codes.get(process)
    if job.has_processes:
        code, client_code = client_code, None
    stdout, stderr = ([each[number], each[process]] for each in (log.stdout, log.stderr))
    texts = (each.decode(errors="replace") for each in stdout + stderr)
    by_host = [round(seconds * frequency) for seconds in log.cpu_seconds[number - 1 : number]]
    return Enclave(
        cpu_cycles=by_host[0] if by_host else seen.cpu_cycles,
        completion_seconds=seen.completed / frequency if seen.completed is not None else None,
        exit_code=code,
        client_exit_code=client_code,
        modules=log.modules[number],
        attestation=run.attestations.get(number),
        metrics={} if log.lost_output else metrics.printed_in(texts, code is not None),
        **streams.fields(b"".join(stdout), b"".join(stderr)),
    )


def _exit_code(run: FinishedRun) -> int | None:
    """The first that is not zero, of the enclaves and then their clients."""
    stopped = run.report.ending == "roi.stop"  # which is as good as an exit
    if not run.job.programs:
        return 0 if stopped else run.report.exit_code
    codes = [code for _, code in sorted(run.log.exit_codes.items())] + run.log.client_exit_codes
    return next(filter(None, codes), None if not_exited(run.job, run.log) and not stopped else 0)


def collect(run: FinishedRun) -> Collected:
    log, exit_code = run.log, _exit_code(run)
    enclaves = [_enclave(run, each) for each in run.report.enclaves]
    if run.job.programs:
        stdout = bytes(log.stdout[1] + log.stdout[0])
        printed = metrics.means(each.metrics or {} for each in enclaves)
    else:
        stdout = run.simulation.console
        whole = [stdout.decode(errors="replace")] * (len(stdout) < CONSOLE_LIMIT)
        printed = metrics.printed_in(whole, exit_code is not None)
    whole_files = list((log.files[1] | log.files[0]).items())[: -1 if log.lost_output else None]
    fields = streams.fields(stdout, log.stderr[1] + log.stderr[0]) | {
        "exit_code": exit_code and c_int64(exit_code).value,  # a table holds no unsigned word
        "enclaves": enclaves,
        "files": {path: bytes(content) for path, content in whole_files},
    }
    return Collected(fields, printed=printed)
