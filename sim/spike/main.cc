// The simulator's process. It runs in a folder that the harness has prepared:
//
//   settings      read: see models/settings.h
//   load.N        read: bytes for RAM at the setting load.N.address
//   input         read, if it is there: what is typed at the console
//   report.json   written: how the run ended, and what was measured
//   dump.N        written, unless the guest exited: the RAM at dump.N.address and dump.N.size
//
// The guest's console is standard output.
#include <csignal>
#include <fstream>
#include <iostream>
#include <sys/prctl.h>

#include "models/plugin_guard.h"
#include "sim/spike/report.h"

namespace {

using namespace teesim;

constexpr int wrong_input = 255; // as Spike exits when it cannot find an extension

void load_files(const Settings &settings, Ram &ram) {
    for (unsigned index = 0;; ++index) {
        const std::string name = "load." + std::to_string(index);
        if (!settings.has(name + ".address"))
            return;
        std::ifstream file(name, std::ios::binary | std::ios::ate);
        const Range target{settings.number(name + ".address"), static_cast<u64>(file.tellg())};
        if (!ram.range.covers(target))
            throw std::runtime_error(name + " does not fit in RAM");
        file.seekg(0).read(reinterpret_cast<char *>(ram.at(target.base)), target.size);
    }
}

std::ofstream create(const std::string &name) {
    std::ofstream file(name, std::ios::binary);
    file.exceptions(std::ios::failbit | std::ios::badbit);
    return file;
}

void dump_files(const Settings &settings, const Ram &ram) {
    for (unsigned index = 0;; ++index) {
        const std::string name = "dump." + std::to_string(index);
        if (!settings.has(name + ".address"))
            return;
        const Range source{settings.number(name + ".address"), settings.number(name + ".size")};
        if (!ram.range.covers(source))
            throw std::runtime_error(name + " is not in RAM");
        create(name).write(reinterpret_cast<char *>(ram.at(source.base)), source.size).flush();
    }
}

// A plug-in that fails this early has no run to end.
Machine *build_machine(const Settings &settings) {
    if (sigsetjmp(PluginGuard::escape, 1))
        throw std::invalid_argument(PluginGuard::failure);
    return new Machine(settings);
}

std::string run(Machine &machine) {
    if (sigsetjmp(PluginGuard::escape, 1))
        return std::string("plugin ") + PluginGuard::failure;
    return machine.run();
}

// Likewise, this late.
void report_on(Machine &machine, const std::string &ending) {
    if (sigsetjmp(PluginGuard::escape, 1))
        throw std::invalid_argument(PluginGuard::failure);
    std::ofstream report = create("report.json");
    write_report(report, machine, ending);
    report.flush();
}

} // namespace

int main() try {
    prctl(PR_SET_PDEATHSIG, SIGKILL); // never outlive the harness
    std::ifstream lines("settings");
    const Settings settings(lines);
    // It is never destroyed, since a plug-in that has crashed may do so again.
    static Machine *const machine = build_machine(settings);
    load_files(settings, machine->ram);
    report_on(*machine, run(*machine));
    if (!machine->exit_code)
        dump_files(settings, machine->ram);
    if (std::fflush(stdout) != 0 || std::ferror(stdout))
        throw std::runtime_error("cannot write the console output");
    return 0;
} catch (const std::invalid_argument &error) {
    std::cerr << error.what() << '\n';
    return wrong_input;
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
