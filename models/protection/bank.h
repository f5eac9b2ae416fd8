// The registers of a row of entries in PMP's format. An entry past its end reads as zero, and
// ignores writes. Whether a lock holds a write back is for the caller to decide.
#pragma once

#include <bit>

#include "models/protection/rules.h"

namespace teesim {

class Bank {
public:
    static constexpr unsigned configs_per_csr = 8;
    static constexpr u16 config_mask =
        all_rights | EntryRegisters::Napot | EntryRegisters::lock_bit;

    // RV64 has only the even configuration CSRs.
    static unsigned config_csr_of(unsigned entry) { return entry / configs_per_csr * 2; }
    static unsigned first_entry_in(unsigned config_csr) { return config_csr / 2 * configs_per_csr; }

    Bank(unsigned size, u64 grain) : grain(grain), registers(size) {}

    unsigned size() const { return registers.size(); }
    const std::vector<EntryRegisters> &entries() const { return registers; }
    EntryRegisters operator[](u64 index) const {
        return index < size() ? registers[index] : EntryRegisters{};
    }

    u64 read_address(u64 index) const {
        const EntryRegisters entry = (*this)[index];
        return entry.mode() == EntryRegisters::Napot ? entry.address | (grain - 1) >> 3
                                                     : entry.address & ~((grain - 1) >> 2);
    }
    u64 read_configs(unsigned first) const {
        u64 packed = 0;
        for (unsigned index = 0; index < configs_per_csr; ++index)
            packed |= static_cast<u64>((*this)[first + index].config & config_mask) << 8 * index;
        return packed;
    }
    bool address_locked(u64 index) const {
        const EntryRegisters next = (*this)[index + 1];
        return (*this)[index].locked() || (next.locked() && next.mode() == EntryRegisters::Tor);
    }

    void write_address(u64 index, u64 value) {
        if (index < size())
            edit()[index].address = value & low_bits(address_bits);
    }
    void write_config(u64 index, u16 config) {
        if (grain > 4 && config & EntryRegisters::Na4)
            config |= EntryRegisters::Napot;
        if (index < size())
            edit()[index].config = config;
    }
    std::vector<EntryRegisters> &edit() {
        stale = true;
        return registers;
    }

    u64 enabled() const { return enabled_entries; }
    void enable(u64 entries) {
        enabled_entries = entries;
        stale = true;
    }

    void transfer(auto &archive) { archive(edit(), enabled_entries); }

    // Made on demand, since a switch of context writes many registers in a row.
    const Rules &rules() const {
        if (stale)
            made.program(registers, grain, enabled_entries);
        stale = false;
        return made;
    }

    // Address bits that the grain fixes take no storage.
    u64 bits_per_entry() const {
        return std::popcount(config_mask) + address_bits - std::popcount((grain - 1) >> 3);
    }

private:
    static constexpr unsigned address_bits = 54;

    u64 grain;
    std::vector<EntryRegisters> registers;
    u64 enabled_entries = ~u64{0};
    mutable Rules made;
    mutable bool stale = false;
};

} // namespace teesim
