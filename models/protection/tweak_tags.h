// What authenticated memory encryption enforces, without the cipher. Each line of RAM keeps the
// tweak that it was written with, and opens to that tweak alone.
#pragma once

#include <functional>
#include <vector>

#include "models/support/archive.h"
#include "models/support/lazy_array.h"

namespace teesim {

// Less the counter, which stays inside the engine. All zero is that of normal memory.
struct Tweak {
    u64 session = 0;
    // The offset in its range less the physical address, so that a page's lines have equal tweaks.
    u64 displacement = 0;
    u16 session_top = 0; // above the first 64 bits
    u8 ranges = 0, privilege = 0, pte = 0;
    bool tampered = false; // no access has this

    bool normal() const { return *this == Tweak{}; }
    bool operator==(const Tweak &) const = default;
};

class TweakTags {
public:
    TweakTags(Range ram, unsigned line_shift);

    // Devices have the normal tweak, and keep it.
    Tweak of(u64 address) const;
    bool opens(u64 address, const Tweak &tweak) const {
        return of(address) == tweak || (refetch && ram.holds(address) &&
                                        refetch(Range::around(address, line_shift).base, tweak));
    }
    bool covers(Range bytes) const { return ram.covers(bytes); }
    bool page_is_uniform(u64 address) const;
    void retag(u64 address, const Tweak &tweak);
    void transfer(Archive &archive); // to restore them, they must all be normal

    // Told of each line that has changed, and whether its page had been uniform.
    std::function<void(Range, bool)> on_retagged = [](Range, bool) {};
    // Set in an audit: has the engine read a line under another tweak, and gives whether that
    // passed.
    std::function<bool(u64, const Tweak &)> refetch;
    const unsigned line_shift;

private:
    struct Page {
        Tweak tweak; // the latest that a line was given
        u32 others;  // how many lines have another
        u64 first;   // if any has, where all its lines' tweaks are in `lines`
    };

    u64 take_room();

    u64 page_of(u64 address) const { return (address - ram.base) >> page_shift; }
    u64 line_in_page(u64 address) const { return address % page_size >> line_shift; }

    Range ram;
    LazyArray<Page> pages;
    u64 lines_in_page;
    std::vector<Tweak> lines;
    std::vector<u64> spare; // places in `lines` that no page uses
};

} // namespace teesim
