"""A platform as gem5's objects. A table with a `type` is an object of that class."""

from collections.abc import Iterable, Mapping
from typing import Any

from teesim.common.layouts import MONITOR_BASE
from teesim.settings.memory_map import pool_base

Settings = Mapping[str, Any]
Described = dict[str, Any]

TICKS_A_SECOND = 10**12
# What a level takes apart from its own look-up: a cycle each way on its bus, and one to answer.
LEVEL_OVERHEAD = 3
# Neither core redirects from its decoder, as a real one does when a small target buffer misses.
LEAST_TARGETS = 4096
O3_WIDEST = 12
HITS_IN_FLIGHT = 4  # for Minor to begin an access in each cycle
O3_MISPREDICT_CYCLES = 8  # with its shortest front end
ARCHITECTURAL_REGISTERS = 33  # gem5 has one more for its microcode
_CORES = {"minor": "RiscvMinorCPU", "o3": "RiscvO3CPU", "timing": "RiscvTimingSimpleCPU"}
_MEMORY_OPERATIONS = ["MemRead", "MemWrite", "FloatMemRead", "FloatMemWrite"]


def period_of(settings: Settings) -> int:
    return round(TICKS_A_SECOND / float(settings["core.frequency"]))


def core_of(settings: Settings) -> str:
    chosen = str(settings["gem5.core"])
    return chosen if chosen != "auto" else "o3" if settings["core.window"] else "minor"


def _time(settings: Settings, cycles: float) -> str:
    return f"{round(cycles) * period_of(settings)}ps"


def _has_tage(settings: Settings) -> bool:
    return bool(
        core_of(settings) == "o3" and settings["core.window"] and settings["branch.tagged_counters"]
    )


def _direction_predictor(settings: Settings) -> Described:
    counters, history = max(settings["branch.counters"], 4), settings["branch.history_bits"]
    if _has_tage(settings):
        sizes = [counters, *[max(settings["branch.tagged_counters"] // 4, 16)] * 4]
        tage = {
            "type": "TAGEBase",
            "nHistoryTables": 4,
            "minHist": max(history // 8, 1),
            "maxHist": max(history, 8),
            "logTagTableSizes": [size.bit_length() - 1 for size in sizes],
            "tagTableTagWidths": [0, 8, 8, 8, 8],
        }
        return {"type": "TAGE", "tage": tage}
    if history:
        halves = dict.fromkeys(("globalPredictorSize", "choicePredictorSize"), counters // 2)
        return {"type": "BiModeBP", **halves}
    return {"type": "LocalBP", "localPredictorSize": 2 * counters}


def _predictor(settings: Settings) -> Described:
    """With no predictor of their own, indirect jumps get their last target from the buffer."""
    tagged = _has_tage(settings) and settings["branch.tagged_targets"]
    indirect = {"type": "SimpleIndirectPredictor", "indirectSets": max(tagged // 2, 1)}
    return _direction_predictor(settings) | {
        "instShiftAmt": 1,
        "indirectBranchPred": indirect | {"instShiftAmt": 1} if tagged else None,
        "btb": {"type": "SimpleBTB", "numEntries": max(settings["branch.targets"], LEAST_TARGETS)},
        "ras": {"type": "ReturnAddrStack", "numEntries": settings["branch.return_stack"]},
    }


def _latencies(settings: Settings) -> dict[str, dict[str, int]]:
    """By unit, and then by gem5's class of operation. A divide has half of its bits."""
    arithmetic, divide = settings["fpu.double_cycles"], settings["fpu.divide_double_cycles"]
    return {
        "integer": {"IntAlu": 1},
        "multiply": {"IntMult": settings["core.multiply_cycles"]},
        "divide": {"IntDiv": settings["core.divide_cycles"] + 32 // settings["core.divide_bits"]},
        "float": {
            **dict.fromkeys(("FloatAdd", "FloatMult", "FloatMultAcc"), arithmetic),
            **dict.fromkeys(("FloatCmp", "FloatCvt"), settings["fpu.convert_cycles"]),
            "FloatMisc": settings["fpu.move_cycles"],
        },
        "float_divide": {"FloatDiv": divide, "FloatSqrt": divide},
        "memory": dict.fromkeys([*_MEMORY_OPERATIONS, "IprAccess", "InstPrefetch"], 1),
    }


def _minor(settings: Settings) -> Described:
    """A unit of Minor's has one latency, so each of ours becomes one for each that it has."""

    def unit(name: str, cycles: int) -> Described:
        operations = [each for each, latency in units[name].items() if latency == cycles]
        classes = [{"type": "MinorOpClass", "opClass": each} for each in operations]
        return {
            "type": "MinorFU",
            "opClasses": {"type": "MinorOpClassSet", "opClasses": classes},
            "opLat": cycles,
            "issueLat": cycles if name.endswith("divide") else 1,
        }

    width, units = settings["core.width"], _latencies(settings)
    names = ["integer"] * (width - 1) + list(units)
    pool = [unit(name, cycles) for name in names for cycles in sorted({*units[name].values()})]
    widths = ("decodeInputWidth", "executeInputWidth", "executeIssueLimit", "executeCommitLimit")
    return dict.fromkeys(widths, width) | {
        "executeFuncUnits": {"type": "MinorFUPool", "funcUnits": pool},
        "executeLSQStoreBufferSize": max(settings["l1d.store_buffer"], HITS_IN_FLIGHT),
        "executeMaxAccessesInMemory": max(settings["l1d.requests"], HITS_IN_FLIGHT),
        "executeLSQRequestsQueueSize": 2,
        "executeLSQTransfersQueueSize": HITS_IN_FLIGHT,
        # As little delay after a taken branch as Minor can have.
        "fetch1ToFetch2BackwardDelay": 0,
        "fetch1FetchLimit": 2,
        "branchPred": _predictor(settings),
    }


def _o3(settings: Settings) -> Described:
    counts = {name: settings[f"core.{name}_units"] for name in ("integer", "multiply", "memory")}
    counts["float"] = settings["fpu.units"]

    def unit(name: str, latencies: dict[str, int]) -> Described:
        operations = [
            {
                "type": "OpDesc",
                "opClass": each,
                "opLat": cycles,
                "pipelined": not name.endswith("divide"),
            }
            for each, cycles in latencies.items()
        ]
        return {"type": "FUDesc", "opList": operations, "count": counts.get(name, 1)}

    window, width = settings["core.window"] or 32, settings["core.width"]
    registers = ARCHITECTURAL_REGISTERS + (settings["core.spare_registers"] or window)
    front_stages = max(settings["branch.mispredict_cycles"] - O3_MISPREDICT_CYCLES, 0)
    return {f"{stage}Width": width for stage in ("decode", "rename", "dispatch", "commit")} | {
        "fetchWidth": min(max(settings["core.fetch_width"], width), O3_WIDEST),
        "fetchQueueSize": max(settings["core.fetch_queue"], 2 * width),
        "fetchToDecodeDelay": 1 + front_stages,
        "forwardComSize": 5 + front_stages,
        "backComSize": 5 + front_stages,
        **dict.fromkeys(("issueWidth", "wbWidth"), min(sum(counts.values()), O3_WIDEST)),
        "squashWidth": window,
        "fuPool": {
            "type": "FUPool",
            "FUList": [unit(*each) for each in _latencies(settings).items()],
        },
        "numROBEntries": window,
        "numIQEntries": settings["core.issue_queue"] or window,
        **dict.fromkeys(("numPhysIntRegs", "numPhysFloatRegs"), registers),
        "LSQDepCheckShift": 0,
        "LQEntries": settings["core.load_queue"],
        "SQEntries": settings["core.store_queue"],
        "fetchBufferSize": min(settings["cache.line"], 64),
        "trapLatency": max(settings["trap.cycles"] + settings["trap.extra_cycles"], 1),
        "branchPred": _predictor(settings),
    }


_POLICIES = {"plru": "TreePLRURP", "fifo": "FIFORP", "random": "RandomRP"}
_POLICIES |= {"tree": "TreePLRURP", "lfsr": "RandomRP"}


def prefetchers_that_gem5_lacks(settings: Settings) -> list[str]:
    """The settings that choose one."""
    keys = [f"{name}.prefetcher" for name in ("l1i", "l1d")]
    return [key for key in keys if settings.get(key, "stride") != "stride"]


def _sets_and_ways(settings: Settings, name: str) -> tuple[int, int]:
    """gem5 needs a power of two of sets, so a cache that has none gets more ways."""
    lines = settings[f"{name}.size"] // settings["cache.line"]
    sets = lines // settings[f"{name}.ways"]
    return sets & -sets, lines // (sets & -sets)


def _our_policies(settings: Settings, caches: Iterable[str]) -> dict[str, list[Any]]:
    """For each cache whose policy gem5 has nothing like, such as a plug-in: its name and shape."""
    chosen = {name: settings[f"{name}.replacement"] for name in caches}
    return {
        name: [policy, name, *_sets_and_ways(settings, name)]
        for name, policy in chosen.items()
        if policy not in _POLICIES
    }


def _geometry(settings: Settings, name: str) -> Described:
    _, ways = _sets_and_ways(settings, name)
    policy = _POLICIES.get(settings[f"{name}.replacement"], "LRURP")
    if policy == "TreePLRURP" and (ways == 1 or ways.bit_count() > 1):
        policy = "LRURP"
    return {
        "size": f"{settings[f'{name}.size']}B",
        "assoc": ways,
        "replacement_policy": {"type": policy},
    }


def _cache(cycles: int, requests: int) -> Described:
    return {
        "type": "Cache",
        **dict.fromkeys(("tag_latency", "data_latency"), max(cycles, 1)),
        "response_latency": 1,
        "mshrs": requests,
        "tgts_per_mshr": 20,
    }


def _has_tweak_cache(settings: Settings) -> bool:
    return bool(settings["rvas.enabled"] and settings["rvas.tweak_entries"])


def _first_level(settings: Settings, name: str, cycles: int, requests: int) -> Described:
    """Prefetches need room beside the core's own requests."""
    ahead = settings[f"{name}.prefetch_lines"]
    cache = _cache(cycles, requests + (ahead + 1 if ahead else 0)) | _geometry(settings, name)
    cache["response_latency"] += settings[f"{name}.miss_cycles"]
    prefetcher = "TaggedPrefetcher" if name == "l1i" else "StridePrefetcher"
    if _has_tweak_cache(settings):  # which may evict every line at once
        cache["write_buffers"] = 2 * settings[f"{name}.size"] // settings["cache.line"]
    return cache | ({"prefetcher": {"type": prefetcher, "degree": ahead}} if ahead else {})


def _system(settings: Settings) -> Described:
    period = period_of(settings)
    # gem5's clock is a whole number of ticks, and so a little off the preset's.
    slowing = TICKS_A_SECOND / period / settings["core.frequency"]
    bandwidth = round((settings["dram.bandwidth"] or 10**13) * slowing)
    latency = settings["dram.latency"] * settings["core.frequency"] - LEVEL_OVERHEAD
    clock = {
        "type": "SrcClockDomain",
        "clock": f"{period}ps",
        "voltage_domain": {"type": "VoltageDomain"},
    }
    return {
        "type": "System",
        "clk_domain": clock,
        "mem_mode": "atomic",
        "cache_line_size": settings["cache.line"],
        "mmap_using_noreserve": True,
        "workload": {"type": "StubWorkload"},
        "memory": {
            "type": "SimpleMemory",
            "latency": _time(settings, max(latency, 1)),
            "bandwidth": f"{bandwidth}B/s",
        },
        "board": {
            "type": "IsaFake",
            "pio_addr": 0,
            "pio_latency": _time(settings, settings["device.cycles"]),
        },
    }


def describe(settings: Settings) -> Described:
    core = core_of(settings)
    parameters = {"minor": _minor, "o3": _o3}.get(core, lambda _: {})(settings)
    # What the core adds to a hit. Minor adds only one to a cache of one cycle.
    hit_cycles = settings["core.load_cycles"] - (2 if core == "minor" else 1)
    levels = {
        name: _cache(settings[f"{name}.cycles"] - LEVEL_OVERHEAD, 64) | _geometry(settings, name)
        for name in ("l2", "l3")
        if settings[f"{name}.size"]
    }
    latencies = ("frontend", "forward", "response", "snoop_response")
    return levels | {
        "system": _system(settings),
        "harts": settings["harts"],
        "ram": [
            MONITOR_BASE,
            pool_base(settings) + settings["memory.pool"],
        ],
        "misaligned": "zicclsm" in settings["isa"],
        "encrypts": settings["mee.engine"] != "none",
        "isa": {"type": "RiscvISA", "enable_rvv": False},
        "our_policies": _our_policies(settings, ["l1i", "l1d", *levels]),
        "tweaked_caches": ["l1i", "l1d"] if _has_tweak_cache(settings) else [],
        "core": {"type": _CORES[core], **parameters},
        "l1i": _first_level(settings, "l1i", 1, 2) | {"is_read_only": True},
        "l1d": _first_level(settings, "l1d", hit_cycles, settings["l1d.requests"]),
        "walker": _cache(1, settings["walker.requests"])
        | {"size": f"{64 * settings['cache.line']}B", "assoc": 4},
        "bus": {
            "type": "CoherentXBar",
            "width": settings["cache.line"],
            **{f"{each}_latency": 0 for each in latencies},
            "snoop_filter": {"type": "SnoopFilter", "lookup_latency": 0, "max_capacity": "1GiB"},
        },
    }


def settings_described(settings: Settings) -> set[str]:
    """Those whose values `describe` passes on. It is watched, so that no list falls behind it."""
    read = set()

    class Watched(dict[str, Any]):
        def __getitem__(self, key: str) -> Any:
            read.add(key)
            return settings[key]

    describe(Watched())
    # gem5's history is as long as its table's index.
    rounded = {
        "branch.history_bits": settings["branch.history_bits"] > 0,
        "branch.targets": settings["branch.targets"] < LEAST_TARGETS,
    }
    return {key for key in read if not rounded.get(key)}
