#include "models/memory/hierarchy.h"

namespace teesim {

namespace {

Cache make_cache(const Settings &settings, const CacheSettings &own) {
    const u64 lines = own.size / settings.cache.line;
    const unsigned ways = own.ways, sets = lines / ways;
    return {lines, ways, Replacer::make(settings, own.replacement, {own.name, sets, ways})};
}

} // namespace

SharedLevels::SharedLevels(const Settings &settings)
    : line_size(settings.cache.line), dram(settings) {
    for (const SharedCacheSettings &own :
         std::array<SharedCacheSettings, 2>{settings.l2, settings.l3})
        if (own.size)
            levels.push_back({own.name, make_cache(settings, own), static_cast<u32>(own.cycles)});
    if (settings.mee.engine != "none")
        encryption = std::make_unique<Encryption>(settings, dram,
                                                  levels.empty() && settings.l1d.write_through);
}

u64 SharedLevels::read(Line line, u64 now) {
    std::array<Line, 2> victims{};
    unsigned missed = 0;
    for (Level &level : levels) {
        now += level.cycles;
        const Cache::Outcome outcome = level.cache.access(line, false);
        if (outcome.hit)
            break;
        ++level.misses;
        victims[missed++] = outcome.written_back;
    }
    u64 done = now;
    if (missed == levels.size())
        done = encryption ? encryption->read(line, now) : dram.read(now);
    // The read goes first, but has nowhere to land until its victims have left.
    while (missed-- > 0)
        if (victims[missed] != no_line)
            done = std::max(done, write(victims[missed], now, missed + 1));
    return done;
}

u64 SharedLevels::write(Line line, u64 now, unsigned first_level) {
    for (unsigned level = first_level; level < levels.size() && line != no_line; ++level)
        line = levels[level].cache.access(line, true).written_back;
    return line == no_line ? now : write_to_memory(line, now, line_size);
}

u64 SharedLevels::write_word(Line line, u64 now) {
    return levels.empty() ? write_to_memory(line, now, WriteBuffer::word_size) : write(line, now);
}

u64 SharedLevels::write_to_memory(Line line, u64 now, u64 bytes) {
    return encryption ? encryption->write(line, now, bytes) : dram.write(now, 1, bytes);
}

void SharedLevels::report(Counters &counters) const {
    counters["l2.misses"] += 0; // every platform has it, so that they line up in one table
    for (const Level &level : levels)
        counters[level.name + ".misses"] += level.misses;
    dram.report(counters);
    if (encryption)
        encryption->report(counters);
}

FirstLevel::FirstLevel(const Settings &settings, const FirstCacheSettings &own, SharedLevels &below,
                       const Clock &clock)
    : cache(make_cache(settings, own)), line_shift(__builtin_ctzll(settings.cache.line)),
      write_through(&own == &settings.l1d && settings.l1d.write_through), name(own.name),
      below(below), clock(clock), miss_cycles(own.miss_cycles),
      write_back_cycles(settings.l1d.write_back_cycles),
      coherence_cycles(settings.coherence.cycles), write_streaming(settings.l1d.write_streaming),
      requests(&own == &settings.l1d ? settings.l1d.requests : 1),
      store_buffer(settings.l1d.store_buffer) {
    if (const unsigned distance = own.prefetch_lines)
        prefetcher = Prefetchers::make(own.prefetcher, {distance, line_shift});
    if (write_through && settings.l1d.write_requests && !store_buffer.empty() &&
        !settings.core.window)
        write_buffer.emplace(settings, [&below](Line line, u64 now) {
            return below.write_word(line, now) + below.write_cycles();
        });
}

void FirstLevel::keep_coherent() {
    if (!below.copies)
        below.copies = std::make_unique<Copies>();
    cache.copies = below.copies.get();
    below.coherent.push_back(&cache);
}

u32 FirstLevel::access(Range bytes, bool write) {
    u32 cycles = 0;
    for (u64 at = bytes.base, end = at + bytes.size; at < end;) {
        const u64 next = std::min(end, (u64{line_of(at)} + 1) << line_shift);
        cycles += access_within_line({at, next - at}, write);
        at = next;
    }
    return cycles;
}

// A miss, or the first write to a line that other harts may hold.
u32 FirstLevel::go_below(Line line, bool write, Cache::Outcome outcome) {
    const u32 snooping = snoop(line, write, clock.now());
    if (outcome.hit && snooping == 0)
        return 0;
    u64 &request = next_free_request();
    u64 start = std::max(clock.now(), request) + snooping;
    if (before_fill && !outcome.hit)
        start = before_fill(line, start);
    request = start;
    if (!outcome.hit) {
        ++misses;
        if (write_back_cycles && outcome.written_back != no_line)
            request = start = below.write(std::exchange(outcome.written_back, no_line), start) +
                              write_back_cycles;
        if (!(write && streams_stores(line)))
            request = fill(line, start) + miss_cycles;
        if (outcome.written_back != no_line)
            request = std::max(request, below.write(outcome.written_back, start));
    }
    if (!write)
        return request - clock.now();
    newest_store.line = line;
    return buffer_store(request);
}

u32 FirstLevel::fetch_aside(Line line) {
    ++misses;
    return below.read(line, clock.now()) + miss_cycles - clock.now();
}

// As in CVA6, which does not look for the line, but drops the whole of its set.
u32 FirstLevel::send_atomic(Line line, Atomic kind) {
    u64 start = std::max(clock.now(), kind == Atomic::Reserve ? backoff.until : 0);
    start += snoop(line, kind != Atomic::Reserve, start);
    cache.drop_set(line);
    const bool conditional = kind == Atomic::Stored || kind == Atomic::NotStored;
    const u64 done = conditional ? below.write_word(line, start) + below.write_cycles()
                                 : below.read(line, start);
    if (conditional)
        backoff.note_store_conditional(kind == Atomic::Stored, done);
    if (kind == Atomic::Update)
        below.write_word(line, done);
    return note_wait(done - clock.now());
}

u32 FirstLevel::note_wait(u32 cycles) {
    if (cycles)
        latest_wait = {clock.now(), cycles};
    return cycles;
}

u64 FirstLevel::flush(Line line, u64 now) {
    return cache.surrender(line, true) == Cache::Copy::Dirty ? below.write(line, now) : now;
}

// A store that misses allocates nothing.
u32 FirstLevel::access_through(Range bytes, bool write) {
    const Line line = line_of(bytes.base);
    if (write) {
        misses += !cache.touch(line);
        return send_store(bytes);
    }
    if (!write_buffer)
        return access_line(line, false);
    WriteBuffer &buffer = *write_buffer;
    const u32 wait = buffer.load(bytes.base, clock.now());
    const Cache::Outcome outcome = cache.access(line, false);
    if (outcome.hit)
        return wait;
    u64 &request = next_free_request();
    request = std::max(request, buffer.may_miss_at(line, clock.now() + wait));
    return note_wait(go_below(line, false, outcome));
}

// Without a write buffer, it joins the last store if that is to the same line and has not left.
u32 FirstLevel::send_store(Range bytes) {
    const Line line = line_of(bytes.base);
    const u32 snooping = snoop(line, true, clock.now());
    if (write_buffer)
        return note_wait(write_buffer->store(bytes, clock.now()));
    if (line == newest_store.line && clock.now() < newest_store.done)
        return 0;
    newest_store.line = line;
    const u64 room = store_buffer.empty() ? 0 : store_buffer[oldest_store];
    const u64 taken = below.write(line, std::max(clock.now(), room) + snooping);
    return buffer_store(taken + below.write_cycles());
}

u64 FirstLevel::fill(Line line, u64 start) {
    if (!prefetcher)
        return below.read(line, start);
    const std::optional<u64> arrival = prefetched.take(line);
    const u64 done =
        arrival ? std::max(*arrival, start + below.hit_cycles()) : below.read(line, start);
    prefetcher->train(
        line, [this, start](Line ahead) { prefetched.put(ahead, below.read(ahead, start)); });
    return done;
}

// As in MESI: a write removes every other copy, and a read has a dirty one written back.
u32 FirstLevel::snoop(Line line, bool write, u64 now) {
    const bool may_be_elsewhere = cache.copies && cache.copies->of(line) > cache.holds(line);
    return may_be_elsewhere ? snoop_peers(line, write, now) : 0;
}

[[gnu::noinline]] u32 FirstLevel::snoop_peers(Line line, bool write, u64 now) {
    bool waits = false;
    for (Cache *peer : below.coherent) {
        const Cache::Copy copy = peer == &cache ? Cache::Copy::None : peer->surrender(line, write);
        if (copy == Cache::Copy::Dirty)
            below.write(line, now);
        invalidations += write && copy != Cache::Copy::None;
        waits |= write ? copy != Cache::Copy::None : copy == Cache::Copy::Dirty;
    }
    coherence_misses += waits;
    return waits ? coherence_cycles : 0;
}

// Stores that have missed on three lines in a row are taken to overwrite the next lines whole.
bool FirstLevel::streams_stores(Line line) {
    stores_in_row = line == newest_store.line + 1 ? std::min(stores_in_row + 1, 3U) : 0;
    return write_streaming && stores_in_row == 3;
}

u64 &FirstLevel::next_free_request() { return *std::ranges::min_element(requests); }

// Gives the wait for room in the buffer, or without one, for the store itself.
u32 FirstLevel::buffer_store(u64 done) {
    if (store_buffer.empty())
        return done - clock.now();
    newest_store.done = std::max(newest_store.done, done); // stores leave in order
    const u64 room = std::exchange(store_buffer[oldest_store], newest_store.done);
    oldest_store = oldest_store + 1 == store_buffer.size() ? 0 : oldest_store + 1;
    return excess(room, clock.now());
}

void FirstLevel::report(Counters &counters) const {
    counters[name + ".misses"] += misses;
    counters["prefetch.issued"] += prefetched.issued;
    counters["prefetch.used"] += prefetched.used;
    counters["coherence.misses"] += coherence_misses;
    counters["coherence.invalidations"] += invalidations;
}

} // namespace teesim
