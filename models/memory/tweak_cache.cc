#include "models/memory/tweak_cache.h"

#include <span>

namespace teesim {

TweakCache::TweakCache(const Settings &settings, const TweakTags &tags, Flush flush)
    : tags(tags), flush(std::move(flush)), ways(settings.rvas.tweak_ways),
      zone_shift(tags.line_shift + settings.rvas.low_offset_bits),
      address_mask(low_bits(settings.mmu.address_bits)), hash_key(scramble(settings.seed)),
      hashed(settings.rvas.hashed_index), entries(settings.rvas.tweak_entries) {}

TweakCache::TweakCache(const Settings &settings, const TweakTags &tags, FirstLevel &l1i,
                       FirstLevel &l1d)
    : TweakCache(settings, tags, [&l1i, &l1d](const std::function<bool(Line)> &chosen, u64 now) {
          u64 done = now;
          for (FirstLevel *cache : {&l1i, &l1d})
              for (const Line held : cache->cache.lines())
                  if (held != no_line && chosen(held))
                      done = std::max(done, cache->flush(held, now));
          return done;
      }) {
    for (FirstLevel *cache : {&l1i, &l1d})
        cache->before_fill = [this](Line line, u64 now) { return admit(line, now); };
}

// With the high bits of the offset in place of the displacement.
Tweak TweakCache::entry_for(Line line) const {
    const u64 address = u64{line} << tags.line_shift;
    Tweak entry = tags.of(address);
    if (entry.ranges)
        entry.displacement = ((address + entry.displacement) & address_mask) >> zone_shift;
    return entry;
}

u64 TweakCache::first_way_of(const Tweak &entry) const {
    const u64 rest = u64{entry.session_top} << 24 | entry.ranges << 16 | entry.privilege << 8;
    const u64 index =
        hashed ? scramble(scramble(scramble(entry.session ^ hash_key) ^ entry.displacement) ^ rest ^
                          entry.pte)
               : entry.session ^ entry.displacement;
    return index % (entries.size() / ways) * ways;
}

bool TweakCache::lacks(Line line) const {
    const Tweak entry = entry_for(line);
    return !entry.normal() &&
           !std::ranges::count(std::span(&entries[first_way_of(entry)], ways), entry);
}

u64 TweakCache::admit(Line line, u64 now) {
    if (!lacks(line))
        return now;
    ++misses;
    const Tweak entry = entry_for(line);
    const std::span set(&entries[first_way_of(entry)], ways);
    const Tweak victim = std::exchange(set.back(), entry);
    std::ranges::rotate(set, set.end() - 1);
    if (victim.normal())
        return now;
    ++evictions;
    const auto names_victim = [&](Line held) {
        const bool does = entry_for(held) == victim;
        flushed_lines += does;
        return does;
    };
    return flush(names_victim, now);
}

void TweakCache::report(Counters &counters) const {
    counters["rvas.tweak_misses"] += misses;
    counters["rvas.tweak_evictions"] += evictions;
    counters["rvas.flushed_lines"] += flushed_lines;
}

} // namespace teesim
