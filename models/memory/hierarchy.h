// The path from a hart to memory: private first-level caches over the levels that all harts share.
//
// This folder includes only support/, protection/ and the headers at the top of models/.
#pragma once

#include <functional>

#include "models/memory/backoff.h"
#include "models/memory/encryption/encryption.h"
#include "models/memory/prefetcher.h"
#include "models/memory/write_buffer.h"
#include "models/support/clock.h"

namespace teesim {

// L2, L3 and an encryption engine, where the platform has them, and DRAM. No level need hold what a
// higher one does.
class SharedLevels {
public:
    explicit SharedLevels(const Settings &settings);

    // The cycle at which the line is back.
    u64 read(Line line, u64 now);
    // The cycle at which the line has been taken, which is `now` unless DRAM is busy.
    u64 write(Line line, u64 now, unsigned first_level = 0);
    // Likewise for one word of it.
    u64 write_word(Line line, u64 now);

    // What a hit in the nearest cache takes, or 0 if there is none.
    u32 hit_cycles() const { return levels.empty() ? 0 : levels[0].cycles; }
    // From a write being taken to its acknowledgement.
    u32 write_cycles() const { return levels.empty() ? dram.latency : levels[0].cycles; }

    void report(Counters &counters) const;

    std::unique_ptr<Encryption> encryption; // null without an engine
    std::vector<Cache *> coherent;          // the harts' data caches, if there are several
    std::unique_ptr<Copies> copies;         // in those

private:
    struct Level {
        std::string name;
        Cache cache;
        u32 cycles;
        u64 misses = 0;
    };

    u64 write_to_memory(Line line, u64 now, u64 bytes);

    const u64 line_size;
    std::vector<Level> levels;
    Dram dram;
};

// An access takes place at the clock's time, and gives the cycles that it adds to a hit.
class FirstLevel {
public:
    FirstLevel(const Settings &settings, const FirstCacheSettings &own, SharedLevels &below,
               const Clock &clock);

    u32 access_line(Line line, bool write) { // not for a store that is written through
        const Cache::Outcome outcome = cache.access(line, write);
        const bool may_be_shared = write && !outcome.was_dirty && cache.copies;
        return outcome.hit && !may_be_shared ? 0 : go_below(line, write, outcome);
    }
    u32 access_within_line(Range bytes, bool write) {
        return write_through ? access_through(bytes, write)
                             : access_line(line_of(bytes.base), write);
    }
    u32 access(Range bytes, bool write);
    Line line_of(u64 address) const { return address >> line_shift; }

    // What is left of a store that is written through, if its line is settled for reading.
    u32 send_store(Range bytes);

    // A miss that fills nothing.
    u32 fetch_aside(Line line);
    // With a write buffer, an atomic is carried out below once that has drained.
    enum class Atomic : u8 { Update, Reserve, Stored, NotStored };
    u32 send_atomic(Line line, Atomic kind);

    // With the other caches that have done so. It is still empty.
    void keep_coherent();

    // Drops a line, and gives the cycle at which it has been written back, if it had to be.
    u64 flush(Line line, u64 now);

    // The cycle at which the store buffer will be empty.
    u64 stores_done() { return write_buffer ? write_buffer->drain() : newest_store.done; }

    void report(Counters &counters) const;

    Cache cache;
    const unsigned line_shift;
    const bool write_through;
    std::optional<WriteBuffer> write_buffer; // takes the place of `store_buffer`
    u64 misses = 0;
    Range latest_wait{0, 0}; // in cycles: for a miss, or for room in a write buffer
    // If set, a miss asks it from which cycle on the line may be filled.
    std::function<u64(Line, u64)> before_fill;

private:
    u32 go_below(Line line, bool write, Cache::Outcome outcome);
    u32 access_through(Range bytes, bool write);
    u32 note_wait(u32 cycles);
    u64 fill(Line line, u64 start);
    u32 snoop(Line line, bool write, u64 now);
    u32 snoop_peers(Line line, bool write, u64 now);
    bool streams_stores(Line line);
    u64 &next_free_request();
    u32 buffer_store(u64 done);

    std::string name;
    SharedLevels &below;
    const Clock &clock;
    std::unique_ptr<Prefetcher> prefetcher; // null without one
    PrefetchBuffer prefetched;
    Backoff backoff;
    u32 miss_cycles, write_back_cycles, coherence_cycles;
    bool write_streaming;
    std::vector<u64> requests;     // when each request in flight ends
    std::vector<u64> store_buffer; // likewise, as a ring
    unsigned oldest_store = 0, stores_in_row = 0;
    struct {
        Line line = no_line;
        u64 done = 0;
    } newest_store;
    u64 coherence_misses = 0, invalidations = 0;
};

} // namespace teesim
