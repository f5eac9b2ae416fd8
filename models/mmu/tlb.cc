#include "models/mmu/tlb.h"

#include <algorithm>
#include <ranges>

#include "models/support/keys.h"

namespace teesim {

namespace {

constexpr u32 no_key = 1; // under an empty mask

bool serves(const TlbEntry &entry, u64 address, AddressSpace space) {
    if (entry.flags & PteGlobal)
        space.asid = entry.space.asid;
    return entry.page.holds(address) && entry.space == space;
}

} // namespace

Tlb::Tlb(unsigned entries, unsigned ways, unsigned sector_pages, unsigned superpage_entries,
         bool has_special)
    : ways((ways - superpage_entries) / sector_pages), sets(entries / ways),
      sector_pages(sector_pages), superpage_tags(superpage_entries), has_special(has_special),
      tags(this->ways * sets + superpage_tags + has_special), entries(tags.size() * sector_pages),
      keys(tags.size() + keys_at_once, no_key), masks(keys.size()), stamps(tags.size()) {}

void Tlb::choose_policy(const Settings &settings, const TlbSettings &own) {
    policy = Replacer::make(settings, own.replacement, {own.name, sets, ways});
    superpage_policy = Replacer::make(settings, own.replacement, {own.name, 1, superpage_tags});
    stamps_uses = policy && policy->needs_only_order && &own != &settings.l2tlb;
}

std::pair<Replacer *, unsigned> Tlb::policy_of(Set set) const {
    const unsigned index = (set.data() - tags.data()) / ways;
    return index < sets ? std::pair(policy.get(), index) : std::pair(superpage_policy.get(), 0U);
}

Tlb::Set Tlb::set_of(u64 address, unsigned shift) {
    if (superpage_tags && shift > page_shift)
        return superpage_set();
    return Set(tags).subspan((address >> shift & (sets - 1)) * ways, ways);
}

std::span<TlbEntry> Tlb::entries_of(const Tag &tag) {
    return std::span(entries).subspan((&tag - tags.data()) * sector_pages, sector_pages);
}

TlbEntry &Tlb::entry_of(const Tag &tag, u64 address) {
    const bool sector = tag.reach.size == sector_pages * page_size;
    return entries_of(tag)[sector ? (address - tag.reach.base) >> page_shift : 0];
}

const TlbEntry *Tlb::find(u64 address, AddressSpace space) {
    if (tags.empty())
        return nullptr;
    if (has_special && serves(entries_of(tags.back())[0], address, space)) {
        latest_stamp = &stamps.back();
        return entries_of(tags.back()).data();
    }
    // Each page size indexes a set of its own, unless all share one.
    const unsigned last_shift = sets == 1 && !superpage_tags ? page_shift : largest_shift;
    for (unsigned shift = page_shift; shift <= last_shift; shift += level_bits) {
        const Set set = set_of(address, shift);
        if (Tag *tag = find_in(set, address, space)) {
            latest_stamp = &stamps[tag - tags.data()];
            if (!looks_again)
                use(set, *tag);
            return &entry_of(*tag, address);
        }
    }
    return nullptr;
}

Tlb::Tag *Tlb::find_in(Set set, u64 address, AddressSpace space) {
    constexpr u64 most = 56;
    for (; !set.empty(); set = set.subspan(std::min(set.size(), most))) {
        const u64 first = set.data() - tags.data(), count = std::min(set.size(), most);
        u64 ways = matching(&keys[first], padded(count), address >> page_shift, &masks[first]);
        for (ways &= low_bits(count); ways; ways &= ways - 1) {
            Tag &tag = set[__builtin_ctzll(ways)];
            if (tag.reach.holds(address) && serves(entry_of(tag, address), address, space))
                return &tag;
        }
    }
    return nullptr;
}

void Tlb::use_again(u64 *stamp) {
    const u64 index = stamp - stamps.data();
    if (has_special && index + 1 == tags.size())
        return;
    latest_stamp = stamp;
    use(index < ways ? Set(tags).first(ways) : superpage_set(), tags[index]);
}

void Tlb::insert(const TlbEntry &entry) {
    if (tags.empty())
        return;
    if (has_special && entry.uneven)
        return insert_special(entry);
    const unsigned shift = __builtin_ctzll(entry.page.size);
    largest_shift = std::max(largest_shift, shift);
    const Set set = set_of(entry.page.base, shift);
    const Range sector = Range::around(entry.page.base, page_shift + __builtin_ctz(sector_pages));
    Tag &tag = claim_tag(set, shift == page_shift ? sector : entry.page, entry.space);
    // It may hide another entry: one of any address space if it is global, or a stale one.
    on_unsettled(entry.page);
    entry_of(tag, entry.page.base) = entry;
    latest_stamp = &stamps[&tag - tags.data()];
    use(set, tag, !tag.used);
}

void Tlb::insert_special(const TlbEntry &entry) {
    Tag &tag = tags.back();
    if (!tag.reach.size)
        occupied.push_back(&tag);
    unsettle(tag);
    on_unsettled(entry.page);
    tag.reach = entry.page;
    latest_stamp = &stamps.back();
    entries_of(tag)[0] = entry;
}

Tlb::Tag &Tlb::claim_tag(Set set, Range reach, AddressSpace space) {
    const auto holds_neighbour = [&](const Tag &tag) {
        return tag.reach.base == reach.base && tag.reach.size == reach.size &&
               std::ranges::any_of(entries_of(tag), [space](const TlbEntry &entry) {
                   return entry.page.size && entry.space == space;
               });
    };
    auto tag = sector_pages > 1 ? std::ranges::find_if(set, holds_neighbour) : set.end();
    if (tag != set.end())
        return *tag;
    if (occupied.size() < tags.size())
        tag = std::ranges::find_if(set, [](const Tag &way) { return !way.reach.size; });
    if (tag != set.end()) {
        occupied.push_back(&*tag);
    } else {
        const auto unused = [](const Tag &way) { return !way.used; };
        tag = policy ? set.begin() + ask_victim(set)
                     : std::find_if(set.begin(), set.end() - 1, unused);
        unsettle(*tag);
        for (TlbEntry &entry : entries_of(*tag))
            entry.page.size = 0;
    }
    masks[&*tag - tags.data()] = -(reach.size >> page_shift);
    keys[&*tag - tags.data()] = reach.base >> page_shift;
    return *tag = {reach};
}

unsigned Tlb::ask_victim(Set set) {
    const auto [replacer, index] = policy_of(set);
    u64 *stamp = &stamps[set.data() - tags.data()];
    if (!stamps_uses)
        return replacer->victim(index);
    if (const unsigned way = replacer->victim_by_order(stamp);
        way != ReplacementPolicy::needs_reports)
        return way;
    used_ways.clear();
    for (unsigned way = 0; way < set.size(); ++way)
        if (stamp[way])
            used_ways.push_back(way);
    std::ranges::sort(used_ways, {}, [stamp](unsigned way) { return stamp[way]; });
    for (const unsigned way : used_ways) {
        replacer->use({index, way, set[way].reach.base}, false);
        stamp[way] = 0;
    }
    return replacer->victim(index);
}

void Tlb::use(Set set, Tag &tag, bool fill) {
    if (stamps_uses) {
        *latest_stamp = ++uses;
        return;
    }
    if (policy) {
        const auto [replacer, index] = policy_of(set);
        const unsigned way = &tag - set.data();
        tag.used = true; // so that another page in its sector is no fill
        if (replacer->use({index, way, tag.reach.base}, fill) != Replacer::no_way)
            on_aged();
        return;
    }
    if (tag.used)
        return;
    tag.used = true;
    if (!std::ranges::all_of(set | std::views::reverse, &Tag::used)) // the first are filled first
        return;
    for (Tag &other : set)
        other.used = &other == &tag;
    on_aged();
}

void Tlb::unsettle(const Tag &tag) {
    for (const TlbEntry &entry : entries_of(tag))
        if (entry.page.size)
            on_unsettled(entry.page);
}

void Tlb::fence(const Fence &fence) {
    std::erase_if(occupied, [&](Tag *tag) {
        bool emptied = true;
        for (TlbEntry &entry : entries_of(*tag)) {
            if (entry.page.size && fence.drops(entry)) {
                on_unsettled(entry.page);
                entry.page.size = 0;
            }
            emptied &= entry.page.size == 0;
        }
        if (emptied)
            *tag = {};
        return emptied;
    });
}

} // namespace teesim
