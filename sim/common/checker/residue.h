// Looks for data in guest RAM that should have been scrubbed.
#pragma once

#include <algorithm>
#include <array>
#include <fcntl.h>
#include <optional>
#include <unistd.h>

#include "sim/common/guest_memory.h"

namespace teesim {

class Residue {
public:
    explicit Residue(GuestMemory ram)
        : ram(std::move(ram)), pagemap(open("/proc/self/pagemap", O_RDONLY)) {}
    ~Residue() { close(pagemap); }
    Residue(const Residue &) = delete;
    Residue &operator=(const Residue &) = delete;

    // The first byte of RAM in `span` that is not zero.
    std::optional<u64> first_in(Range span) const {
        const u64 end = std::min(span.base + span.size, ram.range.base + ram.range.size);
        std::array<u64, 512> states{};
        for (u64 address = std::max(span.base, ram.range.base); address < end;) {
            read_states(address, states);
            for (const u64 *state = states.begin(); state != states.end() && address < end;
                 ++state) {
                const u64 size = std::min(page_size - address % page_size, end - address);
                if (*state & in_memory_or_swap)
                    if (const std::optional<u64> found = first_in_page({address, size}))
                        return found;
                address += size;
            }
        }
        return std::nullopt;
    }

private:
    static constexpr u64 in_memory_or_swap = u64{3} << 62;

    std::optional<u64> first_in_page(Range span) const {
        std::array<u8, page_size> bytes;
        ram.copy_out(span, bytes.data());
        if (all_zero(bytes.data(), span.size))
            return std::nullopt;
        return span.base + (std::ranges::find_if(bytes, std::identity()) - bytes.begin());
    }

    // Reading a page that the host has not committed would cost a fault, only to find zeroes.
    // Where Linux does not say which those are, all are read.
    void read_states(u64 address, std::array<u64, 512> &states) const {
        const u64 page = reinterpret_cast<u64>(ram.backing(address)) / page_size;
        if (pread(pagemap, states.data(), sizeof states, page * sizeof(u64)) != sizeof states)
            states.fill(in_memory_or_swap);
    }

    const GuestMemory ram;
    int pagemap;
};

} // namespace teesim
