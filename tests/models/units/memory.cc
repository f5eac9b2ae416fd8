// Caches, replacement, prefetchers, DRAM and the tweak cache.
#include "models/memory/tweak_cache.h"
#include "tests/models/units/machine.h"

namespace teesim {

namespace {

Cache one_set(unsigned ways, const std::string &policy, u64 seed = 0) {
    Settings settings = small_machine();
    settings.seed = seed;
    return {ways, ways, Replacer::make(settings, policy, {"l1d", 1, ways})};
}

u64 misses_in_loop(Cache cache, Line lines, unsigned rounds) {
    u64 misses = 0;
    for (unsigned step = 0; step < lines * rounds; ++step)
        misses += !cache.access(step % lines, false).hit;
    return misses;
}

bool cache_holds(const Cache &cache, Line line) { return std::ranges::count(cache.lines(), line); }

std::vector<Line> prefetched_after(std::initializer_list<Line> misses, unsigned distance) {
    std::vector<Line> fetched;
    const auto prefetcher = Prefetchers::make("stride", {distance, 6});
    for (const Line line : misses)
        prefetcher->train(line, [&](Line ahead) { fetched.push_back(ahead); });
    return fetched;
}

struct Hierarchy {
    explicit Hierarchy(const Settings &settings)
        : shared(settings), l1i(settings, settings.l1i, shared, clock),
          l1d(settings, settings.l1d, shared, clock) {}

    Clock clock;
    SharedLevels shared;
    FirstLevel l1i, l1d;
};

} // namespace

TEST_CASE("cache: a loop that fits misses once on each line") {
    CHECK(misses_in_loop({64, 4}, 64, 10) == 64);
    CHECK(misses_in_loop({48, 4}, 48, 10) == 48); // twelve sets
}

TEST_CASE("cache: only a dirty victim is written back") {
    Cache cache(1, 1);
    cache.access(1, true);
    CHECK(cache.access(2, false).written_back == 1);
    CHECK(cache.access(3, false).written_back == no_line);
}

TEST_CASE("cache: a surrendered line is cleaned or dropped") {
    Cache cache(4, 4);
    cache.access(1, true);
    CHECK(cache.surrender(1, false) == Cache::Copy::Dirty);
    CHECK(cache.surrender(1, true) == Cache::Copy::Clean);
    CHECK(cache.surrender(1, true) == Cache::Copy::None);
}

TEST_CASE("replacement: a hit saves a line under pseudo-LRU and not under FIFO") {
    for (const std::string policy : {"plru", "fifo"}) {
        Cache cache = one_set(4, policy);
        for (const Line line : {0, 1, 2, 3, 0, 4})
            cache.access(line, false);
        CHECK(cache_holds(cache, 0) == (policy == "plru"));
    }
}

TEST_CASE("replacement: FIFO misses throughout a loop that is one line too long") {
    CHECK(misses_in_loop(one_set(4, "fifo"), 5, 100) == 5 * 100);
}

TEST_CASE("replacement: FIFO starts from the first way after an invalidation") {
    Cache cache = one_set(2, "fifo");
    for (unsigned round = 0; round < 2; ++round, cache.invalidate()) {
        for (const Line line : {0, 1, 2})
            cache.access(line, false);
        CHECK(!cache_holds(cache, 0));
    }
}

// The one absent line is on average (ways + 1) / 2 steps ahead.
TEST_CASE("replacement: random misses on 2 in 5 accesses of such a loop") {
    const u64 misses = misses_in_loop(one_set(4, "random", 1), 5, 20'000);
    CHECK(misses == doctest::Approx(2 * 20'000).epsilon(0.01));
    CHECK(misses == misses_in_loop(one_set(4, "random", 1), 5, 20'000));
    CHECK(misses != misses_in_loop(one_set(4, "random", 2), 5, 20'000));
}

TEST_CASE("prefetcher: three misses at one stride start a stream") {
    CHECK(prefetched_after({0, 3}, 2).empty());
    CHECK(prefetched_after({0, 3, 7}, 2).empty());
    CHECK(prefetched_after({0, 3, 6}, 2) == std::vector<Line>{9, 12});
    CHECK(prefetched_after({0, 3, 6, 9}, 2) == std::vector<Line>{9, 12, 15});
}

TEST_CASE("prefetcher: a stream ends with its page") {
    CHECK(prefetched_after({60, 61, 62}, 8) == std::vector<Line>{63});
}

TEST_CASE("prefetcher: a line that has arrived costs nothing") {
    Settings settings = small_machine();
    settings.l1d.prefetch_lines = 1;
    Hierarchy memory(settings);
    for (const Line line : {0, 1, 2})
        memory.clock.tick(memory.l1d.access_line(line, false));
    CHECK(memory.clock.now() == 3 * dram_latency);
    CHECK(memory.l1d.access_line(3, false) == 0);
    CHECK(counter_of(memory.l1d, "prefetch.used") == 1);
}

TEST_CASE("DRAM: reads that come together are a line's transfer apart") {
    Settings settings = small_machine();
    settings.dram.bandwidth = settings.core.frequency * line_size / 8;
    Dram dram(settings);
    for (u64 index = 0; index < 100; ++index)
        CHECK(dram.read(0) == 8 * index + dram_latency);
    CHECK(counter_of(dram, "dram.queue_cycles") == 8 * 99 * 100 / 2);
}

TEST_CASE("DRAM: a request does not wait for one that is booked for later") {
    Settings settings = small_machine();
    settings.dram.bandwidth = settings.core.frequency;
    Dram dram(settings);
    dram.read(10'000);
    CHECK(dram.read(0) == dram_latency);
}

TEST_CASE("hierarchy: a miss costs each level that it passes") {
    Settings settings = small_machine();
    settings.l2.size = 1 << 16;
    settings.l2.ways = 4;
    settings.l2.replacement = "plru";
    settings.l2.cycles = 20;
    Hierarchy memory(settings);
    CHECK(memory.l1d.access_line(7, false) == 20 + dram_latency);
    CHECK(memory.l1d.access_line(7, false) == 0);
    CHECK(memory.l1i.access_line(7, false) == 20);
}

TEST_CASE("tweak cache: evicting a tweak flushes its lines and no normal one") {
    Settings settings = small_machine();
    settings.rvas.tweak_entries = settings.rvas.tweak_ways = 2;
    TweakTags tags({ram_base, ram_size}, 6);
    Hierarchy memory(settings);
    const TweakCache tweaks(settings, tags, memory.l1i, memory.l1d);
    const Line first = ram_base / line_size, normal = first + 4;
    memory.l1d.access_line(normal, false);
    Line line = first;
    for (const u64 session : {1, 1, 2, 3}) {
        tags.retag(line * line_size, {.session = session});
        memory.l1d.access_line(line++, false);
    }
    CHECK(counter_of(tweaks, "rvas.tweak_misses") == 3);
    CHECK(counter_of(tweaks, "rvas.flushed_lines") == 2);
    CHECK(tweaks.lacks(first));
    CHECK(!cache_holds(memory.l1d.cache, first));
    CHECK(cache_holds(memory.l1d.cache, normal));
}

} // namespace teesim
