// The path of a store in a write-through cache like CVA6's. It waits in a short queue for one of
// the buffer's entries, each of which holds a word of 8 bytes. A few writes are in flight at once,
// and an entry has only one of them. What is stored to its word meanwhile leaves afterwards.
//
// A later store may join a write that has not left, so writes are sent only as time catches up.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "models/memory/cache.h"
#include "models/settings.h"

namespace teesim {

class WriteBuffer {
public:
    // Starts a write to a line at a cycle, and gives the cycle of its acknowledgement.
    using Send = std::function<u64(Line, u64)>;
    static constexpr u64 word_size = 8;

    WriteBuffer(const Settings &settings, Send send);

    // These two give the cycles for which the core waits. A load passes no store in the queue that
    // is to the same word of any page.
    u32 store(Range bytes, u64 now);
    u32 load(u64 address, u64 now) const {
        const u64 until = queued_until[address % page_size / word_size];
        return now < until ? until + 1 - now : 0;
    }

    // A load that misses waits for a write to its line, and while as many writes are in flight as
    // can be. This is when it in effect starts.
    u64 may_miss_at(Line line, u64 now);
    // The cycle at which all has been written.
    u64 drain();

    // Public, for translated code to test.
    std::array<u64, page_size / word_size> queued_until{};

private:
    struct Entry {
        u64 word = 0;
        u64 ready = 0; // for its next write, or if there is none, for another word
        u8 unsent = 0; // one bit a byte
    };

    struct Write {
        Line line = no_line;
        u64 start = 0, done = 0;
    };

    Write &write(u64 number) { return writes[number % writes.size()]; }
    bool send_by(u64 cycle);
    Entry &entry_for(u64 word, u64 &cycle);

    Send send;
    const unsigned line_shift;
    std::vector<Entry> entries;
    const u64 requests;
    std::array<Write, 128> writes{};      // the latest, as a ring
    std::array<u64, 4> queue{};           // when each of the latest stores left it, likewise
    u64 sent = writes.size(), stores = 0; // so far
    u64 entered = 0;                      // the cycle of the latest store
    unsigned turn = 0, waiting = 0;       // the second counts entries with bytes to send
};

} // namespace teesim
