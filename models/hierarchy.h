// The path from a hart to memory: private first-level caches over a shared L2 and DRAM.
// Misses block, and every call returns the cycles that it adds to a first-level hit. Write-backs
// leave through a buffer: they displace lines but add no time.
#pragma once

#include "models/cache.h"
#include "models/settings.h"

namespace teesim {

inline Cache make_cache(const Settings &settings, const std::string &name) {
    return {settings.number(name + ".size") / settings.number("cache.line"),
            static_cast<unsigned>(settings.number(name + ".ways"))};
}

class SharedLevels {
public:
    explicit SharedLevels(const Settings &settings)
        : l2(make_cache(settings, "l2")), l2_cycles(settings.number("l2.cycles")),
          dram_cycles(settings.number("dram.latency")) {}

    u32 read(Line line) {
        if (hits_l2(line, false))
            return l2_cycles;
        ++l2_misses;
        return l2_cycles + dram_cycles;
    }
    void write_back(Line line) { hits_l2(line, true); }

    void report(Counters &counters) const {
        counters["l2.misses"] += l2_misses;
        counters["dram.writes"] += dram_writes;
    }

private:
    bool hits_l2(Line line, bool write) {
        const Cache::Outcome outcome = l2.access(line, write);
        dram_writes += outcome.written_back != no_line;
        return outcome.hit;
    }

    Cache l2;
    u32 l2_cycles, dram_cycles;
    u64 l2_misses = 0, dram_writes = 0;
};

class FirstLevel {
public:
    FirstLevel(const Settings &settings, const std::string &name, SharedLevels &below)
        : cache(make_cache(settings, name)),
          line_shift(__builtin_ctzll(settings.number("cache.line"))), name(name), below(below) {}

    u32 access_line(Line line, bool write) {
        const Cache::Outcome outcome = cache.access(line, write);
        if (outcome.hit)
            return 0;
        ++misses;
        if (outcome.written_back != no_line)
            below.write_back(outcome.written_back);
        return below.read(line);
    }
    u32 access(Range bytes, bool write) {
        u32 cycles = 0;
        for (Line line = line_of(bytes.base); line <= line_of(bytes.base + bytes.size - 1); ++line)
            cycles += access_line(line, write);
        return cycles;
    }
    Line line_of(u64 address) const { return address >> line_shift; }

    void report(Counters &counters) const { counters[name + ".misses"] += misses; }

    Cache cache;
    const unsigned line_shift;

private:
    std::string name;
    SharedLevels &below;
    u64 misses = 0;
};

} // namespace teesim
