// The simulator's process. It runs in a folder that the harness has prepared:
//
//   settings      read: see models/settings.h
//   load.N        read: bytes for RAM at the setting load.N.address
//   report.json   written: how the run ended, and what was measured
//   dump.N        written, unless the guest exited: the RAM at dump.N.address and dump.N.size
//
// The guest's console is standard output.
#include <csignal>
#include <fstream>
#include <iostream>
#include <sys/prctl.h>

#include "sim/spike/machine.h"

namespace {

using namespace teesim;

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

// Every name is our own, so none needs escaping.
std::string json(const Counters &values) {
    std::string members;
    for (const auto &[name, value] : values)
        members += (members.empty() ? "\"" : ",\"") + name + "\":" + std::to_string(value);
    return "{" + members + "}";
}

std::string json(const Totals &totals) {
    return "{\"cycles\":" + std::to_string(totals.cycles) +
           ",\"instructions\":" + std::to_string(totals.instructions) +
           ",\"breakdown\":" + json(totals.breakdown) + ",\"counters\":" + json(totals.counters) +
           "}";
}

std::string json(const std::map<u64, Attribution::Enclave> &enclaves) {
    std::string items;
    for (const auto &[id, enclave] : enclaves) {
        Counters values{{"id", id}, {"cpu_cycles", enclave.cpu_cycles}};
        if (enclave.completed)
            values["completed"] = *enclave.completed;
        items += (items.empty() ? "" : ",") + json(values);
    }
    return "[" + items + "]";
}

void write_report(Machine &machine, const std::string &ending) {
    machine.hart.settle_counters();
    const Totals whole = machine.totals(), window = machine.attribution.close_window(whole);
    const auto &phases = machine.attribution.phases;
    const auto &row = machine.hart.trap_row;
    create("report.json")
        << "{\"ending\":\"" << ending
        << "\",\"exit_code\":" << (machine.exit_code ? std::to_string(*machine.exit_code) : "null")
        << ",\"whole\":" << json(whole) << ",\"window\":" << json(window) << ",\"phases\":"
        << json({{"create", phases[PHASE_CREATE]},
                 {"run", phases[PHASE_RUN]},
                 {"destroy", phases[PHASE_DESTROY]}})
        << ",\"enclaves\":" << json(machine.attribution.enclaves) << ",\"last_trap\":"
        << json({{"cause", row.first.cause}, {"value", row.first.value}, {"pc", row.pc}})
        << ",\"registers\":" << json(machine.hart.core.registers()) << "}" << std::flush;
}

} // namespace

int main() try {
    prctl(PR_SET_PDEATHSIG, SIGKILL); // never outlive the harness
    std::ifstream lines("settings");
    const Settings settings(lines);
    const auto machine = std::make_unique<Machine>(settings);
    load_files(settings, machine->ram);
    write_report(*machine, machine->run());
    if (!machine->exit_code)
        dump_files(settings, machine->ram);
    if (std::fflush(stdout) != 0 || std::ferror(stdout))
        throw std::runtime_error("cannot write the console output");
    return 0;
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
