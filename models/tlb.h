// One translation buffer. Replacement takes a free entry first, and is otherwise the pseudo-LRU of
// cache.h, so a hit on an entry whose used bit is set changes nothing.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "models/types.h"

namespace teesim {

// Sv39: a leaf maps 4 KiB, 2 MiB or 1 GiB.
constexpr unsigned level_bits = 9;
constexpr unsigned top_level_shift = page_shift + 2 * level_bits;

enum PteFlag : u8 {
    PteValid = 1,
    PteRead = 2,
    PteWrite = 4,
    PteExecute = 8,
    PteUser = 16,
    PteGlobal = 32,
    PteAccessed = 64,
    PteDirty = 128,
};

enum class Fault : u8 { None, Page, Access };

struct AddressSpace {
    bool virtualised = false;
    u16 vmid = 0, asid = 0;

    bool same_machine(AddressSpace other) const {
        return virtualised == other.virtualised && vmid == other.vmid;
    }
};

struct TlbEntry {
    Range page{0, 0};  // virtual; empty in a free entry
    u64 frame = 0;     // physical address of the page's first byte
    Range fenced_by{}; // a fence for any address in here drops the entry
    AddressSpace space;
    u8 flags = 0;                 // the leaf's PteFlags
    Fault failure = Fault::None;  // a walk that failed is remembered like any other
    std::optional<Rights> rights; // the verdict of the mechanisms that cache theirs
    bool used = false;

    // Keeps only the 4 KiB around `address`.
    void narrow_to(u64 address) {
        const Range piece = Range::around(address, page_shift);
        frame += piece.base - page.base;
        page = piece;
    }
};

// The operands of sfence.vma; an absent one means all.
struct Fence {
    AddressSpace machine;
    std::optional<u64> address;
    std::optional<u16> asid;
};

class Tlb {
public:
    Tlb(unsigned entries, unsigned ways);

    // Both count as a use of the entry. A buffer without entries finds nothing and takes nothing.
    const TlbEntry *find(u64 address, AddressSpace space);
    void insert(const TlbEntry &entry);

    void fence(const Fence &fence);

    // Told of each virtual page on which a hit is no longer sure to change nothing.
    std::function<void(Range)> on_unsettled = [](Range) {};

private:
    TlbEntry *set_of(u64 address, unsigned shift);
    void use(TlbEntry *set, TlbEntry &entry);

    unsigned ways, sets;
    std::vector<TlbEntry> slots;
    std::vector<TlbEntry *> occupied; // so that a fence costs the host little in a sparse buffer
};

} // namespace teesim
