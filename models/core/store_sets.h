// Store sets (Chrysos and Emer, ISCA 1998). A load that has once passed the store that it reads
// joins that store's set, and from then on waits until the set's stores know their addresses.
#pragma once

#include "models/core/pipeline.h"

namespace teesim {

class StoreSets {
public:
    static constexpr u64 size = 1024;
    static u64 index_of(const Operation &operation) { return operation.low_pc / 2 % size; }

    explicit StoreSets(bool exist) : exist(exist) { clear(); }

    // Both are from index_of().
    void join(u64 load, u64 store, u64 cycle) {
        if (cycle - cleared_at > lifetime) { // or else the sets only ever grow
            clear();
            cleared_at = cycle;
        }
        const u64 known = std::min(of_load[load], of_store[store]);
        of_load[load] = of_store[store] = known < size ? known : store;
    }

    const bool exist;
    std::array<u64, size> of_load, of_store;
    // By set. Loads that have none read one more entry, and stores that have none write another.
    std::array<u64, size + 2> addressed{};

private:
    static constexpr u64 lifetime = 1 << 18; // in cycles
    void clear() {
        of_load.fill(size);
        of_store.fill(size + 1);
    }

    u64 cleared_at = 0;
};

} // namespace teesim
