// MEMSEC's tamper-evident counter tree. Blocks and nodes alike are under an authenticated cipher,
// each with its counter as the nonce, so a path is decrypted one step after another from the root.
// The cache holds single counters, and is written through.
#include "models/memory/encryption/tree.h"

namespace teesim {

namespace {

class TecTree final : public Tree {
public:
    TecTree(const Settings &settings, Dram &dram, u64 blocks)
        : Tree(settings, dram, blocks), node_size((tag_size << arity_shift) + tag_size),
          node_cycles(cipher.cycles_for(tag_size << arity_shift)) {}

    // Each level asks the cache for itself, so a hit further down saves nothing above it.
    [[gnu::flatten]] u64 read(u64 block, u64 now) override {
        const u64 missed = look_up_path(block);
        lookups += levels;
        misses += missed;
        return open(now, missed, true);
    }

    // Every counter on the path moves on, and a node has to be read whole to be encrypted again.
    [[gnu::flatten]] u64 write(u64 block, u64 now, bool reads_first) override {
        if (cache.direct_mapped())
            along_path(block, [this](u64 counter) { cache.replace(counter); });
        else
            look_up_path(block);
        const u64 path_cycles = levels * node_cycles;
        const u64 opened = reads_first || levels ? open(now, levels, reads_first) : now;
        // Encryption follows one step behind, and so has only the line left by then.
        const u64 closed = encrypting.run(opened - path_cycles, path_cycles + line_cycles);
        metadata_writes += levels;
        return dram.write(closed, levels + 1, levels * node_size + line_size + tag_size);
    }

    void describe(Counters &sizes) const override { describe_with(sizes, node_size, tag_size); }

private:
    void along_path(u64 block, auto visit) const {
        for (u64 counter = first_leaf + block; !is_root(counter); counter = node_holding(counter))
            visit(counter);
    }

    // Gives how many of its counters the cache lacked.
    u64 look_up_path(u64 block) {
        u64 missed = 0;
        along_path(block, [&](u64 counter) { missed += !cache.access(counter, false).hit; });
        return missed;
    }

    // The addresses are known at the start, so the reads go out together.
    u64 open(u64 now, u64 nodes, bool with_line) {
        const u64 last_size = with_line ? line_size + tag_size : node_size;
        const u64 bytes = nodes * node_size + with_line * last_size;
        const u64 first = dram.read(now, nodes + with_line, bytes);
        const u64 last = first + dram.cycles_for(bytes - last_size);
        metadata_reads += nodes;
        return std::max(decrypting.run(first, nodes * node_cycles + with_line * line_cycles),
                        last + (with_line ? line_cycles : node_cycles));
    }

    const u64 node_size, node_cycles;
};

REGISTER_MODEL(Schemes, "tec-tree", TecTree);

} // namespace

} // namespace teesim
