// The simulator's process. It runs in the folder of sim/common/folder.h.
#include <iostream>

#include "models/support/plugin_guard.h"
#include "sim/common/folder.h"
#include "sim/spike/devices/saved_ram.h"
#include "sim/spike/report.h"

namespace {

using namespace teesim;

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
    end_with_the_harness();
    const Settings settings = read_settings();
    // It is never destroyed, since a plug-in that has crashed may do so again.
    static Machine *const machine = build_machine(settings);
    const Range ram = machine->ram.range;
    load_files(settings, ram, machine->ram.at(ram.base));
    report_on(*machine, run(*machine));
    save_ram(settings, machine->ram);
    if (settings.saved.machine)
        machine->save();
    if (!machine->exit_code)
        dump_files(settings, ram, machine->ram.at(ram.base));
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
