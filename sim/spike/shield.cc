#include "sim/spike/shield.h"

#include "sim/spike/hart.h"

namespace teesim {

Shield::Shield(const Settings &settings, Hart &hart, Seals &seals) : seals(seals), hart(hart) {
    hart.mmu.authenticate_walks(seals);
    if (settings.flag("rvas.enabled"))
        rvas.emplace(settings);
    if (rvas && settings.number("rvas.tweak_entries"))
        tweak_cache.emplace(settings, seals, hart.l1i, hart.l1d);
}

Translation Shield::authenticate(Translation found, Privilege privilege, Range bytes,
                                 Access access) {
    const Range lines{found.address, bytes.size};
    for (Translation part = found; lines.holds(part.address);) {
        const u64 address = bytes.base + (part.address - found.address);
        const Range line = Range::around(part.address, seals.line_shift);
        if (!open(line, rvas ? rvas->tweak(privilege, access, address, part) : Tweak{}, access))
            return {Fault::Authentication};
        part.address = line.base + line.size;
    }
    found.whole_line = found.whole_page;
    found.whole_page &= seals.page_is_uniform(found.address) &&
                        (!rvas || rvas->ranges_are_uniform(Range::around(bytes.base, page_shift)));
    return found;
}

bool Shield::open(Range line, const Tweak &tweak, Access access) {
    if (seals.of(line.base) == tweak)
        return true;
    if (access != Access::Store || !rvas || !rvas->initialises() || !hart.ram.range.covers(line))
        return false;
    ++initialised_lines;
    seals.reseal(line.base, tweak);
    // What the store leaves of the line would be noise under the new tweak.
    std::memset(hart.ram.at(line.base), 0, line.size);
    hart.on_store(line);
    return true;
}

void Shield::report(Counters &counters) const {
    counters["rvas.exceptions"] += exceptions;
    counters["rvas.initialised_lines"] += initialised_lines;
    if (tweak_cache)
        tweak_cache->report(counters);
}

} // namespace teesim
