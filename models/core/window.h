// The entries that instructions hold from dispatch to commit, in an out-of-order core: of the
// reorder buffer, the queues and the register files. A group of instructions takes them together,
// and gives them back together.
#pragma once

#include <bit>
#include <emmintrin.h>

#include "models/core/pipeline.h"

namespace teesim {

// How many of each kind, in a byte each, so that they add as one number.
using Entries = u64;
enum Entry : u8 { Reorder, Waiting, Loading, Storing, IntegerRegister, FpRegister };

constexpr Entries one(Entry kind) { return Entries{1} << 8 * kind; }
constexpr u8 instructions_in(Entries entries) { return entries / one(Reorder); }
// Whether it waits in the issue queue is known only once it has been timed.
constexpr Entries entries_of(const Operation &operation) {
    const Entry file = operation.destination < first_fp_register ? IntegerRegister : FpRegister;
    return one(Reorder) + one(file) * (operation.destination != 0) +
           one(Loading) * (operation.kind == Kind::Load) +
           one(Storing) * (operation.kind == Kind::Store);
}

class Window {
public:
    explicit Window(const Settings &settings)
        : held(std::bit_ceil(settings.core.window + 1)), last(held.size() - 1) {
        const auto &core = settings.core;
        const u64 unlimited = 2 * core.window;
        const u64 queue = core.issue_queue ? core.issue_queue : unlimited;
        const u64 renames = core.spare_registers ? core.spare_registers : unlimited;
        spare = _mm_sub_epi16(_mm_setr_epi16(core.window, queue, core.load_queue, core.store_queue,
                                             renames, renames, 1, 1),
                              _mm_set1_epi16(1));
        const u64 fewest = std::min({queue, renames, core.load_queue, core.store_queue});
        group_size = std::bit_floor(std::clamp<u64>(std::min(core.window / 12, fewest / 3), 1, 8));
    }

    // Gives the time from which the next instruction has one of each kind, or 0 if it has now.
    u64 hold(Entries entries, u64 until) {
        held[newest++ & last] = {entries, until};
        __m128i left = _mm_sub_epi16(spare, widened(entries));
        u64 room_at = 0;
        for (constexpr int signs = 0xaaaa; _mm_movemask_epi8(left) & signs;) {
            const Group &first = held[oldest++ & last];
            left = _mm_add_epi16(left, widened(first.entries));
            room_at = first.until;
        }
        spare = left;
        return room_at;
    }

    // The most instructions in a group, which is a power of two. It is small beside each kind, and
    // a group's overdraft makes up for the wait for its last instruction.
    u32 group_size;

private:
    struct Group {
        Entries entries;
        u64 until;
    };
    static __m128i widened(Entries entries) {
        return _mm_unpacklo_epi8(_mm_cvtsi64_si128(entries), _mm_setzero_si128());
    }

    __m128i spare; // of each kind, less one
    std::vector<Group> held;
    const u32 last;
    u32 oldest = 0, newest = 0;
};

} // namespace teesim
