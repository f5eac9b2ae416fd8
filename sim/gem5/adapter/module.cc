// The Python module that system.py imports inside gem5. Each of its makers takes the parameters of
// a stock object, and gives ours to stand in its place.
#include <iostream>

#include "cpu/minor/cpu.hh"
#include "cpu/o3/cpu.hh"
#include "cpu/o3/dyn_inst.hh"
#include "cpu/o3/lsq_unit.hh"
#include "cpu/simple/atomic.hh"
#include "cpu/simple/timing.hh"
#include "params/BaseAtomicSimpleCPU.hh"
#include "params/BaseMinorCPU.hh"
#include "params/BaseO3CPU.hh"
#include "params/BaseTimingSimpleCPU.hh"
#include "params/RiscvISA.hh"
#include "pybind11/functional.h"
#include "pybind11/pybind11.h"

#include "models/support/plugin_guard.h"
#include "sim/common/folder.h"
#include "sim/gem5/adapter/core.h"
#include "sim/gem5/adapter/memory.h"
#include "sim/gem5/adapter/translation.h"

namespace {

using namespace teesim;

// It is never destroyed, since a plug-in that has crashed may do so again.
Machine *machine = nullptr;

[[noreturn]] void refuse(const char *reason) {
    std::cerr << reason << '\n';
    std::_Exit(wrong_input);
}

// For what is made before the run, where a plug-in that fails has no run to end.
template <typename Make> auto guarded(Make make) try {
    if (sigsetjmp(PluginGuard::escape, 1))
        refuse(PluginGuard::failure);
    return make();
} catch (const std::invalid_argument &error) {
    refuse(error.what());
}

// Neither gem5 nor its Python can go on after a jump out of a plug-in, so this never returns.
void run(const std::function<void()> &simulate) {
    if (sigsetjmp(PluginGuard::escape, 1))
        machine->ending = std::string("plugin ") + PluginGuard::failure;
    else
        simulate();
    if (sigsetjmp(PluginGuard::escape, 1))
        refuse(PluginGuard::failure);
    machine->write_report();
    std::_Exit(std::fflush(stdout) != 0 || std::ferror(stdout));
}

template <typename Ours, typename Stock, typename Params, typename... More>
Stock *for_hart(const Params &params, unsigned hart, More... more) {
    return new Ours(params, machine->harts.at(hart), more...);
}

template <typename Ours, typename Params> gem5::SimObject *for_machine(const Params &params) {
    return new Ours(params, *machine);
}

gem5::replacement_policy::Base *replacement(const gem5::BaseReplacementPolicyParams &params,
                                            const std::string &policy, const std::string &cache,
                                            unsigned sets, unsigned ways) {
    return guarded(
        [&] { return new Replacement(params, machine->settings, policy, {cache, sets, ways}); });
}

} // namespace

PYBIND11_MODULE(teesim_gem5, module) {
    using namespace gem5;
    end_with_the_harness();
    std::cout.rdbuf(std::cerr.rdbuf()); // standard output is the guest's console
    const Settings settings = read_settings();
    machine = guarded([&] { return new Machine(settings, *new Gem5(settings)); });
    const auto maker = [&module](const char *name, auto make) {
        module.def(name, make, pybind11::return_value_policy::reference);
    };
    maker("core",
          for_hart<Core<AtomicSimpleCPU>, AtomicSimpleCPU, BaseAtomicSimpleCPUParams, bool>);
    maker("core",
          for_hart<Core<TimingSimpleCPU>, TimingSimpleCPU, BaseTimingSimpleCPUParams, bool>);
    maker("core", for_hart<Core<MinorCPU>, MinorCPU, BaseMinorCPUParams, bool>);
    maker("core", for_hart<Core<o3::CPU>, o3::CPU, BaseO3CPUParams, bool>);
    maker("translator", for_hart<Translator, RiscvISA::TLB, RiscvTLBParams, bool>);
    maker("registers", for_hart<Registers, RiscvISA::ISA, RiscvISAParams>);
    maker("decoder", for_hart<teesim::Decoder, RiscvISA::Decoder, RiscvDecoderParams>);
    maker("refills", for_hart<Refills, SimObject, SimObjectParams>);
    maker("board", for_machine<Devices, BasicPioDeviceParams>);
    maker("engine", for_machine<EngineDelay, MemDelayParams>);
    maker("tweaked_cache", for_hart<TweakedCache, gem5::Cache, CacheParams>);
    maker("replacement", replacement);
    module.def("run", run);
    module.def("ending", [] { return machine->ending; });
    module.def("end", [](const std::string &reason) { machine->end(reason); });
    module.def("wants_detail", [] { return machine->wants_detail; });
    module.def("note_switch", [] { machine->note_switch(); });
}
