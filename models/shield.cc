#include "models/shield.h"

namespace teesim {

Shield::Shield(const Settings &settings, Seals &seals, std::function<void(Range)> clear)
    : seals(seals), clear(std::move(clear)) {
    if (settings.flag("rvas.enabled"))
        rvas.emplace(settings);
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
    if (!reseals(access) || !seals.covers(line) || seals.of(line.base) == tweak)
        return seals.opens(line.base, tweak);
    ++initialised_lines;
    seals.reseal(line.base, tweak);
    // What the store leaves of the line would be noise under the new tweak.
    clear(line);
    return true;
}

void Shield::report(Counters &counters) const {
    counters["rvas.exceptions"] += exceptions;
    counters["rvas.initialised_lines"] += initialised_lines;
}

} // namespace teesim
