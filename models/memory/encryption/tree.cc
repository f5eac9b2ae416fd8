#include "models/memory/encryption/tree.h"

namespace teesim {

TreeShape::TreeShape(const Settings &settings, u64 blocks)
    : roots(settings.mee.roots), arity_shift(__builtin_ctzll(settings.mee.arity)) {
    for (u64 width = roots; width < blocks; width <<= arity_shift) {
        first_leaf += width;
        ++levels;
    }
}

Tree::Tree(const Settings &settings, Dram &dram, u64 blocks)
    : Scheme(settings, dram), TreeShape(settings, blocks), blocks(blocks),
      tag_size(settings.mee.tag), cache(settings) {}

void Tree::report(Counters &counters) const {
    Scheme::report(counters);
    counters["mee.metadata_hits"] += lookups - misses;
    counters["mee.metadata_misses"] += misses;
    counters["mee.metadata_reads"] += metadata_reads;
    counters["mee.metadata_writes"] += metadata_writes;
}

// Nodes with no block below them take no room.
void Tree::describe_with(Counters &sizes, u64 node_size, u64 entry_size) const {
    u64 nodes = 0;
    for (unsigned level = 1; level <= levels; ++level)
        nodes += ((blocks - 1) >> level * arity_shift) + 1;
    sizes["mee.levels"] = levels;
    sizes["mee.metadata_bytes"] = blocks * tag_size + nodes * node_size;
    sizes["mee.on_chip_bytes"] = roots * tag_size + cache.size() * entry_size;
}

} // namespace teesim
