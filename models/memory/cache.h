// A set-associative cache. It holds tags only: the data stays in RAM.
//
// Pseudo-LRU keeps one used bit a line: a hit sets the bit, and setting a set's last bit clears the
// others. So a hit on a line whose bit is already set changes nothing. Neither does any hit under a
// policy that ignores uses, nor a hit on the line that its set used last under one that ignores
// repeats. A simulator may skip such a hit (see SettledLines).
#pragma once

#include <array>
#include <utility>
#include <vector>

#include "models/memory/replacer.h"
#include "models/support/keys.h"

namespace teesim {

// A physical address divided by the line size.
using Line = u32;
constexpr Line no_line = ~Line{0};

// 12 bits that set apart the lines of equally aligned buffers, which programs walk in step.
constexpr u32 scatter(u32 key) { return key * 0x9e3779b1 >> 20; }

// Lines on which a read, or a write, is known to hit and to change nothing in a cache.
// Whoever skips accesses adds lines; the cache removes them.
struct SettledLines {
    struct Slot {
        u32 readable = 0, writable = 0; // keys
    };

    // A line's key is its number plus `bias`. Its slot is the key's low half, plus `spread` for
    // each step of the high half.
    SettledLines(u32 bias, u32 spread) : bias(bias), spread(spread) { slots[0] = {1, 1}; }
    u32 key_of(Line line) const { return line + bias; }
    u16 index_of(u32 key) const { return key + (key >> 16) * spread; }

    bool holds(Line line, bool write) const {
        const Slot &slot = slots[index_of(key_of(line))];
        return (write ? slot.writable : slot.readable) == key_of(line);
    }
    void add(Line line, bool write) {
        Slot &slot = slots[index_of(key_of(line))];
        (write ? slot.writable : slot.readable) = key_of(line);
    }
    void forget(Line line) {
        const u32 of_another_slot = key_of(line) ^ 1;
        slots[index_of(key_of(line))] = {of_another_slot, of_another_slot};
    }

    const u32 bias, spread;
    std::array<Slot, 1 << 16> slots;
};

// How many copies some caches hold of the lines that share a counter. It only saves the host from
// looking in them all.
class Copies {
public:
    u32 &of(Line line) { return counts[line * 0x9e3779b1 >> 16]; }

private:
    std::array<u32, 1 << 16> counts{};
};

class Cache {
public:
    struct Outcome {
        bool hit;
        Line written_back;      // the dirty line that a miss evicted, or no_line
        bool was_dirty = false; // the line that hit
    };
    enum class Copy : u8 { None, Clean, Dirty };

    // Without a replacer, it uses pseudo-LRU.
    Cache(u64 lines, unsigned ways, std::unique_ptr<Replacer> replacer = nullptr)
        : ways(ways), row(padded(ways)), all_ways(low_bits(ways)), set_count(lines / ways),
          policy(std::move(replacer)), tells_policy(policy && policy->hears_uses),
          tags(lines / ways * row, no_line), sets(set_count) {}

    bool reports_every_hit() const { return policy && policy->hears_repeats; }

    [[gnu::always_inline]] Outcome access(Line line, bool write) {
        const auto [set, set_tags] = set_of(line);
        unsigned way = find(set_tags, line);
        Outcome outcome{way != no_way, no_line};
        if (outcome.hit) {
            outcome.was_dirty = set.dirty >> way & 1;
        } else {
            way = choose_victim(set);
            if (set.dirty >> way & 1)
                outcome.written_back = set_tags[way];
            replace(set_tags[way], line);
            set.valid |= u32{1} << way;
            set.dirty &= ~(u32{1} << way);
        }
        set.dirty |= u32{write} << way;
        use(set, set_tags, way, !outcome.hit);
        return outcome;
    }

    bool holds(Line line) { return find(set_of(line).second, line) != no_way; }

    // A read that allocates nothing if it misses.
    bool touch(Line line) {
        const auto [set, set_tags] = set_of(line);
        const unsigned way = find(set_tags, line);
        if (way != no_way)
            use(set, set_tags, way, false);
        return way != no_way;
    }

    // For another cache that wants the line: cleans it, or drops it, and says what was here.
    Copy surrender(Line line, bool drop) {
        const auto [set, set_tags] = set_of(line);
        const unsigned way = find(set_tags, line);
        if (way == no_way)
            return Copy::None;
        const u32 bit = u32{1} << way;
        const Copy copy = set.dirty & bit ? Copy::Dirty : Copy::Clean;
        set.dirty &= ~bit;
        surrendered += drop || copy == Copy::Dirty;
        if (drop) {
            set.valid &= ~bit;
            replace(set_tags[way], no_line);
        } else if (settled) {
            settled->forget(line);
        }
        return copy;
    }

    // Drops every line that shares a set with this one, without writing any back.
    void drop_set(Line line) {
        const Line *set_tags = set_of(line).second;
        for (unsigned way = 0; way < ways; ++way)
            if (set_tags[way] != no_line)
                surrender(set_tags[way], true);
    }

    // What it holds, with no_line in the free places.
    const std::vector<Line> &lines() const { return tags; }

    // Empties the cache without writing anything back.
    void invalidate() {
        for (Line &line : tags)
            replace(line, no_line);
        sets.assign(sets.size(), {});
        if (policy)
            policy->note_invalidation();
    }

    SettledLines *settled = nullptr;
    Copies *copies = nullptr;
    u64 surrendered = 0; // times that surrender() has changed a line

private:
    struct Set {
        u32 valid = 0, dirty = 0; // one bit a way
        u32 used = 0;             // likewise, for pseudo-LRU
    };

    static constexpr unsigned no_way = ~0U;

    std::pair<Set &, Line *> set_of(Line line) {
        u64 index = line & (set_count - 1);
        if (set_count & (set_count - 1)) [[unlikely]]
            index = line % set_count;
        return {sets[index], &tags[index * row]};
    }

    void replace(Line &tag, Line line) {
        const Line old = std::exchange(tag, line);
        if (settled && old != no_line)
            settled->forget(old);
        if (copies) {
            copies->of(old) -= old != no_line;
            copies->of(line) += line != no_line;
        }
    }

    unsigned choose_victim(Set &set) {
        if (ways == 1)
            return 0;
        if (set.valid != all_ways && !(policy && policy->ignores_free_ways))
            return __builtin_ctz(~set.valid);
        return policy ? policy->victim(&set - sets.data()) : __builtin_ctz(~set.used);
    }

    [[gnu::noinline]] void tell_policy(unsigned set, const Line *set_tags, unsigned way,
                                       bool fill) {
        const unsigned other = policy->use({set, way, set_tags[way]}, fill);
        if (settled && other != Replacer::no_way)
            settled->forget(set_tags[other]);
    }

    void use(Set &set, const Line *set_tags, unsigned way, bool fill) {
        if (policy) {
            if (tells_policy) [[unlikely]]
                tell_policy(&set - sets.data(), set_tags, way, fill);
            return;
        }
        set.used |= u32{1} << way;
        if (set.used != all_ways)
            return;
        set.used = u32{1} << way;
        for (unsigned other = 0; settled && other < ways; ++other)
            settled->forget(set_tags[other]);
    }

    unsigned find(const Line *set_tags, Line line) const {
        const u32 found = matching(set_tags, row, line);
        return found ? __builtin_ctz(found) : no_way;
    }

    unsigned ways, row; // a set's tags take a row
    u32 all_ways, set_count;
    std::unique_ptr<Replacer> policy;
    bool tells_policy;
    std::vector<Line> tags;
    std::vector<Set> sets;
};

} // namespace teesim
