// A write-through cache whose buffer holds words.
#include "models/memory/hierarchy.h"
#include "tests/models/units/machine.h"

namespace teesim {

namespace {

constexpr u64 buffer_words = 8, write_requests = 4, queued_stores = 4, own_miss_cycles = 3;
constexpr u64 round_trip = dram_latency + 4, until_sent = 6;

struct WrittenThrough {
    static Settings settings() {
        Settings settings = small_machine();
        settings.l1d.write_through = true;
        settings.l1d.store_buffer = buffer_words;
        settings.l1d.write_requests = write_requests;
        settings.l1d.miss_cycles = own_miss_cycles;
        return settings;
    }
    // Each gives the cycles that it waited.
    u64 store(u64 offset, u64 size = 8) { return run(l1d.access({ram_base + offset, size}, true)); }
    u64 load(u64 offset) { return run(l1d.access({ram_base + offset, 8}, false)); }
    u64 run(u64 wait) {
        clock.tick(1 + wait);
        return wait;
    }

    Clock clock;
    SharedLevels shared{settings()};
    FirstLevel l1d = [this, all = settings()] { return FirstLevel(all, all.l1d, shared, clock); }();
};

} // namespace

TEST_CASE("write buffer: the core goes on until the buffer and the queue are full") {
    WrittenThrough memory;
    for (u64 word = 0; word < buffer_words + queued_stores; ++word)
        CHECK(memory.store(8 * word) == 0);
    CHECK(memory.store(page_size) > dram_latency - buffer_words - queued_stores);
}

TEST_CASE("write buffer: a stream of words takes a round trip for each set of requests") {
    WrittenThrough memory;
    for (u64 word = 0; word < 100 * write_requests; ++word)
        memory.store(8 * word);
    CHECK(memory.l1d.stores_done() == until_sent + 100 * round_trip + write_requests - 1);
}

TEST_CASE("write buffer: stores to a word that is in flight leave together after it") {
    WrittenThrough memory;
    for (unsigned times = 0; times < 50; ++times)
        CHECK(memory.store(0) == 0);
    CHECK(memory.l1d.stores_done() == until_sent + 2 * round_trip);
    CHECK(counter_of(memory.shared, "dram.writes") == 2);
}

// The first byte, then three alone, and then the upper half.
TEST_CASE("write buffer: a word that is stored by bytes takes five writes") {
    WrittenThrough memory;
    for (u64 byte = 0; byte < 8; ++byte)
        memory.store(byte, 1);
    CHECK(memory.l1d.stores_done() == until_sent + 5 * round_trip);
}

TEST_CASE("write buffer: a load waits for a queued store to the same word of any page") {
    WrittenThrough memory;
    CHECK(memory.load(0) == dram_latency + own_miss_cycles);
    memory.store(page_size + 8);
    CHECK(memory.load(0) == 0);
    memory.store(page_size);
    CHECK(memory.load(0) == 4);
    CHECK(memory.load(0) == 0);
}

TEST_CASE("write buffer: a miss waits for the write to its line") {
    WrittenThrough memory;
    memory.store(0);
    memory.run(0); // by now the write leaves as the load would ask for the line
    CHECK(memory.load(8) == round_trip + dram_latency + own_miss_cycles);
}

TEST_CASE("write buffer: a miss waits for the oldest write when no more can be in flight") {
    for (const u64 stores : {write_requests - 1, write_requests}) {
        WrittenThrough memory;
        for (u64 word = 0; word < stores; ++word)
            memory.store(8 * word);
        memory.run(0);
        const u64 behind = stores == write_requests ? dram_latency - stores + 2 : 0;
        CHECK(memory.load(line_size) == behind + dram_latency + own_miss_cycles);
    }
}

TEST_CASE("write buffer: an atomic goes to memory, and drops every line of its set") {
    constexpr u64 same_set = 4096 / 4;
    WrittenThrough memory;
    memory.load(same_set);
    memory.load(line_size);
    CHECK(memory.l1d.send_atomic(ram_base / line_size, FirstLevel::Atomic::Update) == dram_latency);
    CHECK(memory.load(line_size) == 0);
    CHECK(memory.load(same_set) == dram_latency + own_miss_cycles);
}

TEST_CASE("write buffer: each SC that fails doubles how long an LR may have to wait") {
    Backoff backoff;
    u64 longest = 0;
    for (unsigned failures = 0; failures < 100; ++failures) {
        backoff.note_store_conditional(false, 0);
        CHECK(backoff.until < u64{1} << std::min(failures, 16U));
        longest = std::max(longest, backoff.until);
    }
    CHECK(longest > 1 << 15);
    backoff.note_store_conditional(true, 0);
    backoff.note_store_conditional(false, 0);
    CHECK(backoff.until == 0);
}

} // namespace teesim
