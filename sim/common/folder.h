// The folder that the harness has prepared, in which a back end runs:
//
//   settings      read: see models/settings.h
//   ram           read, if it is there: all the RAM of a machine that has been handed over
//   load.N        read: bytes for RAM at settings.boot.loads[N]
//   input         read, if it is there: what is typed at the console
//   restored      read, if it is there, and saved, written: see sim/spike/devices/saved_ram.h
//   protection, state   read, if they are there, and written: see sim/common/saved_machine.h
//   report.json   written: how the run ended, and what was measured
//   dump.N        written, unless the guest exited: the RAM that settings.dump names
//
// The guest's console is standard output.
#pragma once

#include <csignal>
#include <fcntl.h>
#include <fstream>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <system_error>
#include <unistd.h>

#include "models/settings.h"

namespace teesim {

constexpr int wrong_input = 255; // the exit status, as when Spike cannot find an extension

inline void end_with_the_harness() {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    // It may have died while this program was loading, and then nobody reads the console.
    pollfd console{STDOUT_FILENO, 0, 0};
    if (poll(&console, 1, 0) > 0)
        std::raise(SIGKILL);
}

inline Settings read_settings() {
    std::ifstream lines("settings");
    return Settings(lines);
}

inline std::ofstream create(const std::string &name) {
    std::ofstream file(name, std::ios::binary);
    file.exceptions(std::ios::failbit | std::ios::badbit);
    return file;
}

// In these, `bytes` is a mapping that holds all of `ram`.
//
// A page of the image is read only when it is used, and copied only when it is written.
inline void map_image(Range ram, u8 *bytes) {
    const int image = open("ram", O_RDONLY | O_CLOEXEC);
    if (image < 0 && errno == ENOENT)
        return;
    constexpr int in_place = MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE;
    if (image < 0 || mmap(bytes, ram.size, PROT_READ | PROT_WRITE, in_place, image, 0) != bytes)
        throw std::system_error(errno, std::generic_category(), "cannot map the machine's RAM");
    close(image);
}

inline void restore_pages(Range ram, u8 *bytes) {
    std::ifstream file("restored", std::ios::binary);
    for (u64 address; file.read(reinterpret_cast<char *>(&address), sizeof address);)
        if (!ram.covers({address, page_size}) ||
            !file.read(reinterpret_cast<char *>(bytes + (address - ram.base)), page_size))
            throw std::runtime_error("the saved machine is damaged; delete it from the cache");
}

inline void load_files(const Settings &settings, Range ram, u8 *bytes) {
    map_image(ram, bytes);
    for (unsigned index = 0; index < settings.boot.loads.size(); ++index) {
        const std::string name = "load." + std::to_string(index);
        std::ifstream file(name, std::ios::binary | std::ios::ate);
        const Range target{settings.boot.loads[index], static_cast<u64>(file.tellg())};
        if (!ram.covers(target))
            throw std::runtime_error(name + " does not fit in RAM");
        file.seekg(0).read(reinterpret_cast<char *>(bytes + (target.base - ram.base)), target.size);
    }
    restore_pages(ram, bytes);
}

inline void dump_files(const Settings &settings, Range ram, const u8 *bytes) {
    for (unsigned index = 0; index < settings.dump.addresses.size(); ++index) {
        const std::string name = "dump." + std::to_string(index);
        const Range source{settings.dump.addresses[index], settings.dump.sizes[index]};
        if (!ram.covers(source))
            throw std::runtime_error(name + " is not in RAM");
        const char *start = reinterpret_cast<const char *>(bytes + (source.base - ram.base));
        create(name).write(start, source.size).flush();
    }
}

} // namespace teesim
