// An engine with a tree of counters: one for each block, and one for each node, which holds its
// children's. The roots stay on the chip.
//
// Counters are numbered level by level from the roots, and a node goes by its own counter's number.
#pragma once

#include "models/memory/encryption/metadata_cache.h"
#include "models/memory/encryption/scheme.h"

namespace teesim {

struct TreeShape {
    TreeShape(const Settings &settings, u64 blocks);

    bool is_root(u64 counter) const { return counter < roots; }
    u64 node_holding(u64 counter) const { return (counter - roots) >> arity_shift; }

    const u64 roots;
    const unsigned arity_shift;
    u64 levels = 0;     // of nodes, between a block and its root
    u64 first_leaf = 0; // the counter of block 0
};

class Tree : public Scheme, protected TreeShape {
public:
    Tree(const Settings &settings, Dram &dram, u64 blocks);

    std::unique_ptr<Codec> make_codec(const Settings &settings) const override;
    void report(Counters &counters) const override;

protected:
    void describe_with(Counters &sizes, u64 node_size, u64 entry_size) const;

    const u64 blocks, tag_size;
    MetadataCache cache;
    u64 lookups = 0, misses = 0, metadata_reads = 0, metadata_writes = 0;
};

} // namespace teesim
