// A set-associative write-back cache. It holds tags only: the data stays in RAM.
//
// Replacement is pseudo-LRU with one used bit a line: a hit sets the bit, and setting a set's last
// bit clears the others. So a hit on a line whose bit is already set changes nothing, and a
// simulator may skip it (see SettledLines).
#pragma once

#include <array>
#include <vector>

#include "models/types.h"

namespace teesim {

// A physical address divided by the line size.
using Line = u32;
constexpr Line no_line = ~Line{0};

// Lines on which a read, or a write, is known to hit and to change nothing in a cache.
// Whoever skips accesses adds lines; the cache removes them.
struct SettledLines {
    static constexpr unsigned index_bits = 12;
    // Scatters the lines of equally aligned buffers, which programs walk in step.
    static constexpr u32 scatter = 0x9e3779b1;
    static u32 index(Line line) { return line * scatter >> (32 - index_bits); }

    SettledLines() { clear(); }
    void add(Line line, bool write) { (write ? writable : readable)[index(line)] = line; }
    void forget(Line line) { readable[index(line)] = writable[index(line)] = no_line; }
    void clear() {
        readable.fill(no_line);
        writable.fill(no_line);
    }

    std::array<Line, 1 << index_bits> readable, writable;
};

class Cache {
public:
    struct Outcome {
        bool hit;
        Line written_back; // the dirty line that a miss evicted, or no_line
    };

    Cache(u64 lines, unsigned ways)
        : ways(ways), groups((ways + 3) / 4), all_ways(low_bits(ways)), set_mask(lines / ways - 1),
          tags(lines / ways * groups * 4, no_line), sets(lines / ways) {}

    Outcome access(Line line, bool write) {
        Set &set = sets[line & set_mask];
        Line *set_tags = &tags[u64{line & set_mask} * groups * 4];
        Outcome outcome{true, no_line};
        unsigned way = find(set_tags, line);
        if (way == no_way) {
            way = ways == 1 ? 0 : __builtin_ctz(~set.used);
            outcome = {false, set.dirty >> way & 1 ? set_tags[way] : no_line};
            if (settled && ways == 1) // in a wider set, the victim's used bit is clear
                settled->forget(set_tags[way]);
            set_tags[way] = line;
            set.dirty &= ~(u32{1} << way);
        }
        set.dirty |= u32{write} << way;
        set.used |= u32{1} << way;
        if (set.used == all_ways) {
            set.used = u32{1} << way;
            for (unsigned other = 0; settled && other < ways; ++other)
                settled->forget(set_tags[other]);
        }
        return outcome;
    }

    // What it holds, with no_line in the free places.
    const std::vector<Line> &lines() const { return tags; }

    // Empties the cache without writing anything back.
    void invalidate() {
        tags.assign(tags.size(), no_line);
        sets.assign(sets.size(), {});
        if (settled)
            settled->clear();
    }

    SettledLines *settled = nullptr;

private:
    struct Set {
        u32 used = 0, dirty = 0; // one bit a way
    };

    static constexpr unsigned no_way = ~0U;

    // Four tags at a time and without a branch, which the host would mispredict.
    unsigned find(const Line *set_tags, Line line) const {
        using Four = u32 __attribute__((vector_size(16), aligned(4)));
        Four found{}, ways_from_one{1, 2, 3, 4};
        for (unsigned group = 0; group < groups; ++group, ways_from_one += 4)
            found |= (reinterpret_cast<const Four *>(set_tags)[group] == line) & ways_from_one;
        return (found[0] | found[1] | found[2] | found[3]) - 1;
    }

    unsigned ways, groups;
    u32 all_ways;
    u32 set_mask;
    std::vector<Line> tags;
    std::vector<Set> sets;
};

} // namespace teesim
