#include "models/memory/encryption/encryption.h"

namespace teesim {

Encryption::Encryption(const Settings &settings, Dram &dram, bool partial_writes)
    : dram(dram), line_shift(__builtin_ctzll(settings.cache.line)), bypass(settings.mee.bypass),
      reads_first(partial_writes || settings.mee.read_before_write),
      ram{settings.boot.ram_base, settings.boot.ram_size},
      host{settings.boot.host_base, settings.boot.host_size},
      left_out(bypass && !settings.rvas.enabled ? host.size : 0),
      write_queue(settings.mee.write_queue) {
    const u64 covered = ram.size - left_out;
    const u64 bound = settings.mee.region;
    protected_bytes = bound ? std::min(bound, covered) : covered;
    scheme = Schemes::make(settings.mee.engine, settings, dram, protected_bytes >> line_shift);
    if (bound)
        region.emplace(settings, *scheme, covered >> line_shift);
}

// The monitor's range, which lies below the host's, is always protected.
bool Encryption::protects(u64 address, const Tweak &tweak) const {
    if (!bypass || address < host.base)
        return ram.holds(address);
    return tags ? !tweak.normal() : !host.holds(address);
}

bool Encryption::protects(Line line) const {
    const u64 address = u64{line} << line_shift;
    return protects(address, bypass && tags ? tags->of(address) : Tweak{});
}

BoundedRegion::Place Encryption::place(Line line, u64 now) {
    const u64 address = u64{line} << line_shift;
    const u64 block = (address - ram.base - (address < host.base ? 0 : left_out)) >> line_shift;
    return region ? region->place(block, now) : BoundedRegion::Place{block, now};
}

[[gnu::flatten]] u64 Encryption::read(Line line, u64 now) {
    if (!protects(line)) {
        ++bypassed;
        return dram.read(now);
    }
    ++reads;
    const auto [block, ready] = place(line, now);
    return scheme->read(block, ready);
}

[[gnu::flatten]] u64 Encryption::write(Line line, u64 now, u64 bytes) {
    if (!protects(line)) {
        ++bypassed;
        return dram.write(now, 1, bytes);
    }
    ++writes;
    const auto [block, ready] = place(line, now);
    if (write_queue.empty())
        return scheme->write(block, ready, reads_first);
    u64 &entry = write_queue[oldest_write];
    oldest_write = oldest_write + 1 == write_queue.size() ? 0 : oldest_write + 1;
    const u64 taken = std::max(ready, entry);
    entry = scheme->write(block, taken, reads_first);
    return taken;
}

void Encryption::report(Counters &counters) const {
    counters["mee.reads"] += reads;
    counters["mee.writes"] += writes;
    counters["mee.read_modify_writes"] += reads_first ? writes : 0;
    counters["mee.bypassed"] += bypassed;
    scheme->report(counters);
    if (region)
        region->report(counters);
}

Counters Encryption::sizes() const {
    Counters sizes{{"mee.protected_bytes", protected_bytes}, {"mee.metadata_bytes", 0}};
    scheme->describe(sizes);
    return sizes;
}

} // namespace teesim
