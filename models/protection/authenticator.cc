#include "models/protection/authenticator.h"

namespace teesim {

Authenticator::Authenticator(const Settings &settings, TweakTags &tags,
                             std::function<void(Range)> clear)
    : tags(tags), clear(std::move(clear)) {
    if (settings.rvas.enabled)
        rvas.emplace(settings);
}

Translation Authenticator::authenticate(Translation found, Privilege privilege, Range bytes,
                                        Access access) {
    const Range lines{found.address, bytes.size};
    for (Translation part = found; lines.holds(part.address);) {
        const u64 address = bytes.base + (part.address - found.address);
        const Range line = Range::around(part.address, tags.line_shift);
        if (!open(line, rvas ? rvas->tweak(privilege, access, address, part) : Tweak{}, access))
            return {Fault::Authentication};
        part.address = line.base + line.size;
    }
    found.whole_line = found.whole_page;
    found.whole_page &= tags.page_is_uniform(found.address) &&
                        (!rvas || rvas->ranges_are_uniform(Range::around(bytes.base, page_shift)));
    return found;
}

bool Authenticator::open(Range line, const Tweak &tweak, Access access) {
    if (!retags(access) || !tags.covers(line) || tags.of(line.base) == tweak)
        return tags.opens(line.base, tweak);
    ++initialised_lines;
    tags.retag(line.base, tweak);
    // What the store leaves of the line would be noise under the new tweak.
    clear(line);
    return true;
}

void Authenticator::report(Counters &counters) const {
    counters["rvas.exceptions"] += exceptions;
    counters["rvas.initialised_lines"] += initialised_lines;
}

} // namespace teesim
