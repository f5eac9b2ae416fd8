// An encryption engine, in front of gem5's memory. A line comes back once both have it ready.
#pragma once

#include "models/memory/encryption/encryption.h"

namespace teesim {

class Engine {
public:
    Engine(const Settings &settings, const TweakTags *tags)
        : dram(settings), encryption(settings, dram, false), line_size(settings.cache.line) {
        encryption.tags = tags;
    }

    // Gives the cycles until the engine has done with it. Unless it `waits`, the core goes on at
    // once. gem5's caches never wait for a write to be taken, so the next read does.
    u64 access(u64 address, Access kind, u64 cycle, bool waits) {
        const Line line = address / line_size;
        const u64 now = cycle + skipped;
        const u64 done = kind == Access::Store
                             ? writes_taken = encryption.write(line, std::max(now, writes_taken))
                             : std::max(encryption.read(line, now), writes_taken);
        skipped += waits ? 0 : done - now;
        return done - now;
    }

    Dram dram; // times the engine's own requests, which gem5's memory could not answer at once
    Encryption encryption;

private:
    const u64 line_size;
    u64 skipped = 0; // cycles that the fast core has not waited, and that must leave no backlog
    u64 writes_taken = 0;
};

} // namespace teesim
