// Counter mode under a tree like SGX's. A node is one line of plain counters with a tag, and the
// blocks' tags have lines of their own. What the cache holds is trusted, so a walk ends at its
// first hit, and a node's own counter moves on only when the node is written back.
#include "models/encryption/tree.h"

namespace teesim {

namespace {

class CounterTree final : public Tree {
public:
    CounterTree(const Settings &settings, Dram &dram, u64 blocks)
        : Tree(settings, dram, blocks), tags_shift(__builtin_ctzll(line_size / tag_size)),
          pad_cycles(cipher.start + cipher.cycles_for_words(line_size)) {}

    // With the counter at hand, the pad is made while DRAM is read.
    u64 read(u64 block, u64 now) override {
        const u64 nodes = walk(first_leaf + block, false);
        const u64 back = fetch(now, 1, nodes + lacks(tags_of(block), false));
        const u64 start = nodes ? back : std::max(now, excess(back, pad_cycles));
        const u64 done = decrypting.run(start, line_cycles, nodes + 1);
        write_back_victims(now);
        return done;
    }

    u64 write(u64 block, u64 now, bool reads_first) override {
        if (reads_first)
            now = read(block, now);
        const u64 nodes = walk(first_leaf + block, true);
        const u64 done = export_line(verify(now, nodes, lacks(tags_of(block), true)));
        return std::max(done, write_back_victims(now));
    }

    void describe(Counters &sizes) const override { describe_with(sizes, line_size, line_size); }

private:
    // No node has a leaf's number, which leaves those for the lines of tags.
    u64 tags_of(u64 block) const { return first_leaf + (block >> tags_shift); }

    bool lacks(u64 key, bool write) {
        const MetadataCache::Outcome outcome = cache.access(key, write);
        ++lookups;
        misses += !outcome.hit;
        if (outcome.written_back != MetadataCache::none)
            victims.push_back(outcome.written_back);
        return !outcome.hit;
    }

    // Gives how many nodes have to be read before `counter` can be trusted.
    u64 walk(u64 counter, bool write) {
        u64 nodes = 0;
        for (; !is_root(counter) && lacks(node_holding(counter), write && !nodes); ++nodes)
            counter = node_holding(counter);
        return nodes;
    }

    // The cycle at which the last is back.
    u64 fetch(u64 now, u64 data_lines, u64 metadata_lines) {
        const u64 lines = data_lines + metadata_lines;
        metadata_reads += metadata_lines;
        return dram.read(now, lines, lines * line_size) + dram.cycles_for((lines - 1) * line_size);
    }

    u64 verify(u64 now, u64 nodes, u64 tag_lines) {
        const u64 back = nodes + tag_lines ? fetch(now, 0, nodes + tag_lines) : now;
        return nodes ? decrypting.run(back, line_cycles, nodes) : back;
    }

    // A victim's walk may evict more. That ends, since each leaves dirt only nearer the roots.
    u64 write_back_victims(u64 now) {
        u64 done = now;
        while (!victims.empty()) {
            const u64 key = victims.back();
            victims.pop_back();
            ++metadata_writes;
            done = std::max(done, key >= first_leaf ? dram.write(now)
                                                    : export_line(verify(now, walk(key, true), 0)));
        }
        return done;
    }

    const unsigned tags_shift;
    const u64 pad_cycles;
    std::vector<u64> victims;
};

} // namespace

std::unique_ptr<Scheme> make_counter_tree(const Settings &settings, Dram &dram, u64 blocks) {
    return std::make_unique<CounterTree>(settings, dram, blocks);
}

} // namespace teesim
