// What becomes of an access: the faults that it may meet, and where it leads.
#pragma once

#include <array>

#include "firmware/include/teesim/rvas.h"
#include "models/support/types.h"

namespace teesim {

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

enum class Fault : u8 {
    None,
    Page,
    Access,
    GuestPage,  // the second stage refuses the access
    GuestTable, // it refuses the read of a first-stage entry
    Authentication,
};

// Whether memory refused, and no page table did.
constexpr bool is_of_memory(Fault fault) {
    return fault == Fault::Access || fault == Fault::Authentication;
}

// The exception that a fault raises, as mcause numbers it.
constexpr u64 cause_of(Fault fault, Access access) {
    constexpr std::array<u64, 3> denied{5, 7, 1}, page{13, 15, 12}, guest{21, 23, 20};
    if (fault == Fault::Authentication)
        return RVAS_EXCEPTION;
    return (fault == Fault::Access ? denied
            : fault == Fault::Page ? page
                                   : guest)[static_cast<u8>(access)];
}

struct Translation {
    Translation(Fault fault, u64 address = 0, bool whole_page = false)
        : address(address), fault(fault), whole_page(whole_page) {}

    u64 address; // after a fault of the second stage, the guest physical address
    Fault fault;
    bool whole_page;         // the same access would succeed anywhere in the 4 KiB page
    bool whole_line = false; // it would, but for the tweaks of other lines
    u8 flags = 0, type = 0;  // as in a TlbEntry
};

} // namespace teesim
