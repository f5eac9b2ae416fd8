// RAM that outlasts the process. Only pages that are not zero are written.
#pragma once

#include <filesystem>

#include "sim/common/folder.h"
#include "sim/spike/devices/ram.h"

namespace teesim {

template <typename Visit> void for_each_used_page(const Ram &ram, Range span, Visit visit) {
    for (u64 address = span.base; span.holds(address); address += page_size)
        if (!all_zero(ram.at(address), page_size))
            visit(address, reinterpret_cast<const char *>(ram.at(address)));
}

// As a sparse file, which load_files() maps.
inline void save_image(const std::string &name, const Ram &ram) {
    std::ofstream file = create(name);
    for_each_used_page(ram, ram.range, [&](u64 address, const char *page) {
        file.seekp(address - ram.range.base).write(page, page_size);
    });
    file.flush();
    std::filesystem::resize_file(name, ram.range.size);
}

// As under suspend to RAM. The file is compact, to be cached and sent: each page follows its
// address.
inline void save_ram(const Settings &settings, const Ram &ram) {
    const Range span{settings.saved.address, settings.saved.size};
    if (!span.size)
        return;
    std::ofstream file = create("saved");
    for_each_used_page(ram, span, [&](u64 address, const char *page) {
        file.write(reinterpret_cast<const char *>(&address), sizeof address).write(page, page_size);
    });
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
