#include "models/seals.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace teesim {

Seals::Seals(Range ram, unsigned line_shift)
    : line_shift(line_shift), ram(ram), pages(ram.size >> page_shift) {}

Tweak Seals::of(u64 address) const {
    if (!ram.holds(address))
        return {};
    const Page &page = pages[page_of(address)];
    return page.mixed ? lines.at(page_of(address))[line_in_page(address)] : page.tweak;
}

bool Seals::page_is_uniform(u64 address) const {
    return !ram.holds(address) || !pages[page_of(address)].mixed;
}

void Seals::reseal(u64 address, const Tweak &tweak) {
    Page &page = pages[page_of(address)];
    const bool was_uniform = !std::exchange(page.mixed, true);
    std::vector<Tweak> &tweaks =
        lines.try_emplace(page_of(address), page_size >> line_shift, page.tweak).first->second;
    tweaks[line_in_page(address)] = tweak;
    // From the end, since pages are written from the start.
    if (std::ranges::all_of(tweaks | std::views::reverse,
                            [&tweak](const Tweak &each) { return each == tweak; })) {
        page = {tweak, false};
        lines.erase(page_of(address));
    }
    on_resealed(Range::around(address, line_shift), was_uniform);
}

} // namespace teesim
