// What sim/gem5/simulator.h asks of gem5.
#pragma once

#include <deque>
#include <numeric>

#include "arch/riscv/faults.hh"
#include "arch/riscv/isa.hh"
#include "arch/riscv/regs/float.hh"
#include "arch/riscv/regs/int.hh"
#include "cpu/base.hh"
#include "sim/sim_exit.hh"
#include "sim/system.hh"

#include "sim/gem5/machine.h"

namespace teesim {

namespace riscv = gem5::RiscvISA;

class Refills;

// Each of a hart's objects enters itself here as it is made.
class Gem5Thread final : public Thread {
public:
    gem5::ThreadContext *context() const { return isa->tc; }

    void start(const Start &state) override {
        riscv::Reset().invoke(context());
        context()->pcState(state.pc);
        for (unsigned index = 1; index < state.registers.size(); ++index)
            context()->setReg(id_of(index), state.registers[index]);
        for (const auto &[number, value] : state.csrs)
            if (const auto found = isa->getCSRDataMap().find(number);
                found != isa->getCSRDataMap().end())
                isa->setMiscReg(found->second.physIndex, value);
        isa->setMiscRegNoEffect(riscv::MISCREG_PRV, static_cast<u64>(state.privilege));
        context()->activate();
    }

    Mode mode() const override {
        const std::vector<gem5::RegVal> &csrs = isa->miscRegFile;
        return {static_cast<Privilege>(csrs[riscv::MISCREG_PRV]), csrs[riscv::MISCREG_STATUS],
                csrs[riscv::MISCREG_SATP]};
    }
    u64 read_register(unsigned index) const override {
        return index ? context()->getReg(id_of(index)) : 0;
    }
    u64 read_csr(u16 number) const override {
        if (number == riscv::CSR_FCSR) // whose two parts gem5 keeps apart
            return read_csr(riscv::CSR_FRM) << 5 | read_csr(riscv::CSR_FFLAGS);
        const auto found = isa->getCSRDataMap().find(number);
        return found == isa->getCSRDataMap().end() ? 0 : isa->readMiscReg(found->second.physIndex);
    }
    bool has_csr(u16 number) const override { return riscv::CSRData.contains(number); }

    u64 instructions() const override {
        return std::transform_reduce(cores.begin(), cores.end(), u64{0}, std::plus(),
                                     [](const gem5::BaseCPU *core) { return core->totalInsts(); });
    }
    void set_interrupt(Interrupt line, bool raised) override {
        gem5::BaseCPU *core = context()->getCpuPtr();
        const int number = static_cast<int>(line);
        raised ? core->postInterrupt(0, number, 0) : core->clearInterrupt(0, number, 0);
    }
    void evict(const std::function<bool(u64)> &chosen) override {
        for (const auto &evict_from : caches)
            evict_from(chosen);
    }

    riscv::ISA *isa = nullptr; // of the core that runs
    std::vector<gem5::BaseCPU *> cores;
    std::vector<std::function<void(const std::function<bool(u64)> &)>> caches;
    Refills *refills = nullptr;

private:
    static gem5::RegId id_of(unsigned index) {
        return index < 32 ? riscv::intRegClass[index] : riscv::floatRegClass[index - 32];
    }
};

inline Gem5Thread &thread_of(const Hart &hart) { return static_cast<Gem5Thread &>(hart.thread); }

class Gem5 final : public Simulator {
public:
    explicit Gem5(const Settings &settings)
        : period(settings.boot.period), threads(settings.harts) {}

    u64 now() const override { return gem5::curTick() / period; }
    void after(u64 cycles, std::function<void()> event) override {
        system->schedule(new gem5::EventFunctionWrapper(event, "teesim", true),
                         std::max(gem5::curTick(), (now() + cycles) * period));
    }
    void pause() override { gem5::exitSimLoop("teesim"); }
    Thread &thread(unsigned hart) override { return threads.at(hart); }

    void read(Range span, void *to) const override {
        system->physProxy.readBlob(span.base, to, span.size);
    }
    void write(Range span, const void *from) override {
        system->physProxy.writeBlob(span.base, from, span.size);
    }
    u8 *ram() const override { return system->getPhysMem().backingStore.at(0).pmem; }

    gem5::System *system = nullptr; // from when the board is made

private:
    const u64 period; // in gem5's ticks
    std::deque<Gem5Thread> threads;
};

} // namespace teesim
