// RAM that outlasts a power-off, as under suspend to RAM. The file has an address and then a page,
// for each page that is not zero.
#pragma once

#include "sim/common/folder.h"
#include "sim/spike/devices/ram.h"

namespace teesim {

inline void save_ram(const Settings &settings, const Ram &ram) {
    const Range span{settings.saved.address, settings.saved.size};
    if (!span.size)
        return;
    std::ofstream file = create("saved");
    for (u64 address = span.base; span.holds(address); address += page_size) {
        if (all_zero(ram.at(address), page_size))
            continue;
        file.write(reinterpret_cast<const char *>(&address), sizeof address);
        file.write(reinterpret_cast<const char *>(ram.at(address)), page_size);
    }
    file.flush();
}

inline void restore_ram(Ram &ram) {
    std::ifstream file("restored", std::ios::binary);
    for (u64 address; file.read(reinterpret_cast<char *>(&address), sizeof address);)
        if (!ram.range.covers({address, page_size}) ||
            !file.read(reinterpret_cast<char *>(ram.at(address)), page_size))
            throw std::runtime_error("the saved machine is damaged; delete it from the cache");
}

} // namespace teesim
