#include "models/protection/tweak_tags.h"

#include <algorithm>
#include <span>

namespace teesim {

TweakTags::TweakTags(Range ram, unsigned line_shift)
    : line_shift(line_shift), ram(ram), pages(ram.size >> page_shift),
      lines_in_page(page_size >> line_shift) {}

Tweak TweakTags::of(u64 address) const {
    if (!ram.holds(address))
        return {};
    const Page &page = pages[page_of(address)];
    return page.others ? lines[page.first + line_in_page(address)] : page.tweak;
}

bool TweakTags::page_is_uniform(u64 address) const {
    return !ram.holds(address) || !pages[page_of(address)].others;
}

u64 TweakTags::take_room() {
    if (spare.empty()) {
        lines.resize(lines.size() + lines_in_page);
        return lines.size() - lines_in_page;
    }
    const u64 first = spare.back();
    spare.pop_back();
    return first;
}

void TweakTags::retag(u64 address, const Tweak &tweak) {
    Page &page = pages[page_of(address)];
    const bool was_uniform = !page.others;
    if (was_uniform)
        page.first = take_room();
    const std::span tweaks(&lines[page.first], lines_in_page);
    if (was_uniform)
        std::ranges::fill(tweaks, page.tweak);
    // A page's lines mostly get one tweak in a row, and so are counted once.
    if (tweak != page.tweak) {
        page.tweak = tweak;
        page.others = lines_in_page - (was_uniform ? 0 : std::ranges::count(tweaks, tweak));
    }
    Tweak &own = tweaks[line_in_page(address)];
    page.others -= own != tweak;
    own = tweak;
    if (!page.others)
        spare.push_back(page.first);
    on_retagged(Range::around(address, line_shift), was_uniform);
}

void TweakTags::transfer(Archive &archive) {
    std::vector<std::pair<u64, Page>> tagged;
    for (u64 index = 0; !archive.restores && index < ram.size >> page_shift; ++index)
        if (pages[index].others || !pages[index].tweak.normal())
            tagged.emplace_back(index, pages[index]);
    archive(tagged, lines, spare);
    for (const auto &[index, page] : tagged)
        pages[index] = page;
}

} // namespace teesim
