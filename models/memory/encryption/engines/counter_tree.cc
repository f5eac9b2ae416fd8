// Counter mode under a tree like SGX's. A node is one line of plain counters with a tag, and the
// blocks' tags have lines of their own. What the cache holds is trusted, so a walk ends at its
// first hit, and a node's own counter moves on only when the node is written back.
#include "models/memory/encryption/tree.h"

namespace teesim {

namespace {

class CounterTree final : public Tree {
public:
    CounterTree(const Settings &settings, Dram &dram, u64 blocks)
        : Tree(settings, dram, blocks), tags_shift(__builtin_ctzll(line_size / tag_size)),
          pad_cycles(cipher.start + cipher.cycles_for_words(line_size)) {}

    [[gnu::flatten]] u64 read(u64 block, u64 now) override {
        const u64 done = open(block, now, true, false);
        if (!victims.empty())
            write_back_victims(now);
        return done;
    }

    [[gnu::flatten]] u64 write(u64 block, u64 now, bool reads_first) override {
        const u64 done = export_line(open(block, now, reads_first, true));
        return victims.empty() ? done : std::max(done, write_back_victims(now));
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

    // The cycle at which the block's counter and tag are at hand, and if asked its line.
    u64 open(u64 block, u64 now, bool with_line, bool write) {
        const u64 nodes = walk(first_leaf + block, write);
        return fetch(now, with_line, nodes, lacks(tags_of(block), write));
    }

    // The reads go out together, and so may the checks. With no node to wait for, the line's pad is
    // made meanwhile.
    u64 fetch(u64 now, u64 lines, u64 nodes, u64 tag_lines) {
        const u64 reads = lines + nodes + tag_lines;
        if (reads == 0)
            return now;
        metadata_reads += nodes + tag_lines;
        const u64 back =
            dram.read(now, reads, reads * line_size) + dram.cycles_for((reads - 1) * line_size);
        const u64 start = nodes ? back : std::max(now, excess(back, pad_cycles));
        return lines + nodes ? decrypting.run(start, line_cycles, lines + nodes) : back;
    }

    // A victim's walk may evict more. That ends, since each leaves dirt only nearer the roots.
    [[gnu::noinline, gnu::flatten]] u64 write_back_victims(u64 now) {
        u64 done = now;
        while (!victims.empty()) {
            const u64 key = victims.back();
            victims.pop_back();
            ++metadata_writes;
            done =
                std::max(done, key >= first_leaf ? dram.write(now)
                                                 : export_line(fetch(now, 0, walk(key, true), 0)));
        }
        return done;
    }

    const unsigned tags_shift;
    const u64 pad_cycles;
    std::vector<u64> victims;
};

REGISTER_MODEL(Schemes, "counter-tree", CounterTree);

} // namespace

} // namespace teesim
