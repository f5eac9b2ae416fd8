// What the TLBs, the walker and the MMU share: contexts, TLB entries and fences.
#pragma once

#include <optional>

#include "models/support/translation.h"

namespace teesim {

// In Sv39 a leaf maps 4 KiB, 2 MiB or 1 GiB. Sv48 and Sv57 each add a level.
constexpr unsigned level_bits = 9;
constexpr unsigned top_level_shift = page_shift + 2 * level_bits;

// The MODE field of satp, vsatp or hgatp: 0 for none, and from 8 for Sv39.
constexpr unsigned mode_of(u64 root) { return root >> 60; }
constexpr unsigned top_shift_of(u64 root) {
    return top_level_shift + (mode_of(root) - 8) * level_bits;
}

struct AddressSpace {
    bool virtualised = false;
    u16 vmid = 0, asid = 0;
    u8 modes = 0; // of both stages, since a change of mode needs no fence

    bool same_machine(AddressSpace other) const {
        return virtualised == other.virtualised && vmid == other.vmid;
    }
    bool operator==(const AddressSpace &) const = default;
};

// The processor state that bears on an access.
struct Context {
    Privilege privilege = Privilege::Machine;
    u64 satp = 0; // vsatp, if virtualised
    bool sum = false, mxr = false;
    bool virtualised = false;
    bool guest_mxr = false;  // for the second stage
    bool reads_code = false; // HLVX
    u64 hgatp = 0;           // 0 unless virtualised

    bool paged() const { return privilege != Privilege::Machine && mode_of(satp | hgatp) != 0; }
    AddressSpace space() const {
        return {virtualised, static_cast<u16>(hgatp >> 44 & low_bits(14)),
                static_cast<u16>(satp >> 44), static_cast<u8>(mode_of(satp) << 4 | mode_of(hgatp))};
    }
    bool operator==(const Context &) const = default;
};

// What a walk finds. With two stages, it is of the smaller of the two pages.
struct TlbEntry {
    Range page{0, 0};  // virtual; empty in a free entry
    u64 frame = 0;     // physical address of the page's first byte
    Range fenced_by{}; // a fence for any address in here drops the entry
    AddressSpace space;
    u8 flags = 0;                 // the leaf's PteFlags
    u8 type = 0;                  // its bits 56 to 54, which RVAS uses
    Fault failure = Fault::None;  // of the first stage's walk
    std::optional<Rights> rights; // the verdict of the mechanisms that cache theirs
    Rights granted = all_rights;  // by a refill hook; it is also in `rights`, if there are any

    bool uneven = false; // PMP covers it only in part, and it has not been split

    u64 ready = 0; // the cycle at which its refill ends

    u8 guest_flags = 0;                // the second stage's leaf
    Fault guest_failure = Fault::None; // counts only if the first stage allows the access
    u64 guest_frame = 0;               // guest physical; after GuestTable, that of the entry

    // Keeps only the aligned 2^shift bytes around `address`.
    void narrow_to(u64 address, unsigned shift = page_shift) {
        const Range piece = Range::around(address, shift);
        frame += piece.base - page.base;
        guest_frame += piece.base - page.base;
        page = piece;
    }
};

// The operands of sfence.vma or an hfence; an absent one means all.
struct Fence {
    AddressSpace machine;
    std::optional<u64> address;
    std::optional<u16> asid;
    bool every_guest = false; // whatever its VMID

    bool drops(const TlbEntry &entry) const {
        return (every_guest ? entry.space.virtualised : entry.space.same_machine(machine)) &&
               (!address || entry.fenced_by.holds(*address)) &&
               (!asid || (entry.space.asid == *asid && !(entry.flags & PteGlobal)));
    }
};

} // namespace teesim
