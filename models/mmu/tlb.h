// One translation buffer. Replacement takes a free tag first, and is otherwise the pseudo-LRU of
// cache.h, so a hit under a tag whose used bit is set changes nothing. Under a policy that
// ignores repeats, that goes for the tag that a set used last.
//
// A tag stands for one superpage, or for a sector of aligned 4 KiB pages, each with an entry of its
// own. Replacing a tag drops them all.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "models/memory/replacer.h"
#include "models/mmu/paging.h"

namespace teesim {

class Tlb {
public:
    // The last three are for a fully associative buffer. Its superpage entries are among `entries`,
    // and without any, pages of every size share the tags. The special entry is one more, which
    // takes every uneven page.
    Tlb(unsigned entries, unsigned ways, unsigned sector_pages = 1, unsigned superpage_entries = 0,
        bool has_special = false);
    // Until then, it uses pseudo-LRU.
    void choose_policy(const Settings &settings, const TlbSettings &own);

    // Both count as a use of the entry. A buffer without entries finds nothing and takes nothing.
    const TlbEntry *find(u64 address, AddressSpace space);
    void insert(const TlbEntry &entry);

    void fence(const Fence &fence);
    bool reports_every_hit() const { return policy && policy->hears_repeats && !stamps_uses; }

    // Shows `visit` every entry held. It is not a use.
    template <typename Visit> void inspect(Visit visit) const {
        for (const Tag *tag : occupied)
            for (unsigned index = 0; index < sector_pages; ++index)
                if (const TlbEntry &entry = entries[(tag - tags.data()) * sector_pages + index];
                    entry.page.size)
                    visit(entry);
    }

    // Under a policy that needs only the order of uses, a hit does no more than set its tag's stamp
    // to the next `uses`. These are public so that a simulator can do that itself.
    bool stamps_uses = false;
    u64 uses = 0;
    u64 *latest_stamp = nullptr; // of the tag that was last found or filled

    // While set, a hit is part of an access that has been looked up already, and is no new use.
    bool looks_again = false;

    // Told of each virtual page on which a hit may no longer find what it did.
    std::function<void(Range)> on_unsettled = [](Range) {};
    // Told when a hit on any page may change the order of replacement. If the page is otherwise
    // settled, use_again() does that for the tag that has this stamp, in a fully associative
    // buffer.
    std::function<void()> on_aged = [] {};
    void use_again(u64 *stamp);

private:
    struct Tag {
        Range reach{0, 0}; // empty if the tag is free
        bool used = false;
    };
    using Set = std::span<Tag>;

    Set set_of(u64 address, unsigned shift);
    Set superpage_set() { return Set(tags).subspan(u64{ways} * sets, superpage_tags); }
    Tag *find_in(Set set, u64 address, AddressSpace space);
    std::span<TlbEntry> entries_of(const Tag &tag);
    TlbEntry &entry_of(const Tag &tag, u64 address);
    Tag &claim_tag(Set set, Range reach, AddressSpace space);
    void use(Set set, Tag &tag, bool fill = false);
    std::pair<Replacer *, unsigned> policy_of(Set set) const; // and its number for the set
    unsigned ask_victim(Set set);
    void unsettle(const Tag &tag);
    void insert_special(const TlbEntry &entry);

    unsigned ways, sets, sector_pages, superpage_tags;
    bool has_special;                    // under the last tag
    unsigned largest_shift = page_shift; // of the pages inserted so far
    std::unique_ptr<Replacer> policy, superpage_policy;
    std::vector<Tag> tags;
    std::vector<TlbEntry> entries;
    std::vector<u32> keys, masks; // by tag: the low bits of the page numbers that it last reached
    std::vector<u64> stamps;      // by tag; 0 once the policy has been told
    std::vector<unsigned> used_ways; // for ask_victim()
    std::vector<Tag *> occupied;     // so that a fence costs the host little in a sparse buffer
};

} // namespace teesim
