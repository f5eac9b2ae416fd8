// Stands in a core's TLB, so that the models' MMU decides every access.
#pragma once

#include "arch/riscv/faults.hh"
#include "arch/riscv/tlb.hh"

#include "sim/gem5/board.h"
#include "sim/gem5/refills.h"

namespace teesim {

class Translator final : public gem5::RiscvISA::TLB {
public:
    Translator(const Params &params, Hart &hart, bool speculates)
        : TLB(params), hart(hart), speculates(speculates) {}

    gem5::Fault translateAtomic(const gem5::RequestPtr &request, gem5::ThreadContext *,
                                gem5::BaseMMU::Mode mode) override {
        const gem5::Fault fault = decide(request, mode);
        hart.refills->read_at_once(hart.delay);
        return fault;
    }

    void translateTiming(const gem5::RequestPtr &request, gem5::ThreadContext *thread,
                         gem5::BaseMMU::Translation *translation,
                         gem5::BaseMMU::Mode mode) override {
        const gem5::Fault fault = decide(request, mode);
        const u64 address = request->getVaddr();
        if (!hart.delay.cycles && hart.delay.reads.empty() && !hart.refills->is_refilling(address))
            return translation->finish(fault, request, thread, mode);
        translation->markDelayed();
        hart.refills->add(address, hart.delay,
                          [=] { translation->finish(fault, request, thread, mode); });
    }

    // gem5 calls it as a core is switched out.
    void flushAll() override {}
    gem5::Port *getTableWalkerPort() override { return nullptr; }

private:
    gem5::Fault decide(const gem5::RequestPtr &request, gem5::BaseMMU::Mode mode) {
        const Access access = mode == gem5::BaseMMU::Execute ? Access::Fetch
                              : mode == gem5::BaseMMU::Read  ? Access::Load
                                                             : Access::Store;
        const Range bytes{request->getVaddr(), request->getSize()};
        hart.delay = {};
        if (gem5::Fault misaligned = pma->checkVAddrAlignment(request, mode))
            return misaligned;
        Translation found = hart.translate(bytes, access, speculates);
        const bool in_ram = hart.machine.ram.holds(found.address);
        if (found.fault == Fault::None && !in_ram &&
            (access == Access::Fetch || !Board::has(found.address)))
            found.fault = Fault::Access;
        if (found.fault != Fault::None)
            return std::make_shared<gem5::RiscvISA::AddressFault>(
                bytes.base,
                static_cast<gem5::RiscvISA::ExceptionCode>(cause_of(found.fault, access)));
        request->setPaddr(found.address);
        if (access == Access::Store)
            hart.machine.note_store({found.address, bytes.size});
        if (!in_ram)
            request->setFlags(gem5::Request::UNCACHEABLE | gem5::Request::STRICT_ORDER);
        return gem5::NoFault;
    }

    Hart &hart;
    const bool speculates;
};

} // namespace teesim
