// A small machine with round numbers, which each test changes as it needs.
#pragma once

#include <sstream>

#include <doctest/doctest.h>

#include "models/settings.h"

namespace teesim {

constexpr u64 ram_base = 0x8000'0000, ram_size = 1 << 24, line_size = 64, dram_latency = 100;
constexpr u64 level_cycles = 7; // of a page walk

inline Settings small_machine() {
    std::istringstream nothing;
    Settings settings(nothing);
    settings.boot.ram_base = ram_base;
    settings.boot.ram_size = ram_size;
    settings.cache.line = line_size;
    settings.core.frequency = 1'000'000'000;
    settings.dram.latency = dram_latency;
    settings.mee.engine = "none";
    for (FirstCacheSettings *cache :
         std::array<FirstCacheSettings *, 2>{&settings.l1i, &settings.l1d}) {
        cache->size = 4096;
        cache->ways = 4;
        cache->replacement = "plru";
        cache->prefetcher = "stride";
    }
    settings.l1d.requests = 1;
    settings.l1d.blocking_loads = settings.core.serialises = true;

    settings.itlb.entries = settings.dtlb.entries = 4;
    settings.itlb.replacement = settings.dtlb.replacement = "plru";
    settings.l2tlb.ways = settings.tlb.sector_pages = 1;
    settings.tlb.superpages = settings.tlb.asids = true;
    settings.walker.cycles = level_cycles;
    settings.walker.requests = 1;
    settings.mmu.address_bits = 39;
    settings.pmp.grain = 4;
    return settings;
}

// One of the counters that a model reports.
u64 counter_of(const auto &model, const std::string &name) {
    Counters counters;
    model.report(counters);
    return counters.at(name);
}

} // namespace teesim
