// RAM that outlasts the process. Only pages that are not zero are written.
#pragma once

#include <filesystem>

#include "sim/common/folder.h"
#include "sim/spike/devices/ram.h"

namespace teesim {

// Most of RAM has never been touched, which Linux's page map shows far sooner than a look at it.
template <typename Visit> void for_each_used_page(const Ram &ram, Range span, Visit visit) {
    constexpr u64 present_or_swapped = u64{3} << 62;
    std::vector<u64> entries(span.size / page_size, present_or_swapped); // if there is no map
    std::ifstream("/proc/self/pagemap", std::ios::binary)
        .seekg(reinterpret_cast<u64>(ram.at(span.base)) / page_size * sizeof(u64))
        .read(reinterpret_cast<char *>(entries.data()), entries.size() * sizeof(u64));
    for (u64 index = 0; index < entries.size(); ++index) {
        const u64 address = span.base + index * page_size;
        if (entries[index] & present_or_swapped && !all_zero(ram.at(address), page_size))
            visit(address, reinterpret_cast<const char *>(ram.at(address)));
    }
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

} // namespace teesim
