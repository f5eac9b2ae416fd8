// PMP for devices: one list of entries for all of them. The check takes no time.
#pragma once

#include <cstddef>

#include "firmware/include/teesim/virtio.h"
#include "models/devices/device.h"
#include "models/protection/rules.h"

namespace teesim {

class Iopmp final : public Device {
public:
    explicit Iopmp(u64 count) : entries(count) {}

    u32 read(u64 word) const override {
        if (word < first_entry)
            return word == 0 ? entries.size() : word == 1 && enabled;
        const u64 index = (word - first_entry) / entry_words, part = word % entry_words;
        if (index >= entries.size() || part > config)
            return 0;
        return part == config ? entries[index].config : entries[index].address >> 32 * part;
    }

    void write(u64 word, u32 value) override {
        enabled = word == 1 ? value & 1 : enabled;
        const u64 index = (word - first_entry) / entry_words, part = word % entry_words;
        if (index >= entries.size() || part > config)
            return;
        EntryRegisters &entry = entries[index];
        if (part == config)
            entry.config = value & (EntryRegisters::Napot | all_rights);
        else
            entry.address = (entry.address & low_bits(32) << 32 * !part) | u64{value} << 32 * part;
        entry.address &= low_bits(address_bits);
        rules.program(entries, grain);
    }

    bool admits(Range bytes, Access access) const {
        const auto given = [](const Rule &rule) { return rule.given(); };
        return !enabled || rules.rights(bytes, 0, given) & right_to(access);
    }

private:
    static constexpr u64 first_entry = offsetof(iopmp_registers, entry) / 4, entry_words = 4;
    static constexpr u64 config = 2, grain = 4, address_bits = 54;

    std::vector<EntryRegisters> entries;
    Rules rules;
    bool enabled = false;
};

} // namespace teesim
