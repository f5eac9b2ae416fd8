// Stands in a core's TLB, so that the models' MMU decides every access.
#pragma once

#include "arch/riscv/tlb.hh"

#include "sim/gem5/adapter/refills.h"

namespace teesim {

class Translator final : public riscv::TLB {
public:
    Translator(const Params &params, Hart &hart, bool speculates)
        : TLB(params), hart(hart), speculates(speculates) {}

    gem5::Fault translateAtomic(const gem5::RequestPtr &request, gem5::ThreadContext *,
                                gem5::BaseMMU::Mode mode) override {
        const gem5::Fault fault = decide(request, mode);
        thread_of(hart).refills->read_at_once(hart.delay);
        return fault;
    }

    void translateTiming(const gem5::RequestPtr &request, gem5::ThreadContext *thread,
                         gem5::BaseMMU::Translation *translation,
                         gem5::BaseMMU::Mode mode) override {
        const gem5::Fault fault = decide(request, mode);
        const u64 address = request->getVaddr();
        if (!hart.delay.cycles && hart.delay.reads.empty() &&
            !thread_of(hart).refills->is_refilling(address))
            return translation->finish(fault, request, thread, mode);
        translation->markDelayed();
        thread_of(hart).refills->add(address, hart.delay,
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
        const Origin origin{request->hasPC() ? request->getPC() : 0,
                            request->hasInstSeqNum() ? request->getReqInstSeqNum() : 0};
        const Translation found = hart.translate(bytes, access, origin, speculates);
        if (found.fault != Fault::None)
            return std::make_shared<riscv::AddressFault>(
                bytes.base, static_cast<riscv::ExceptionCode>(cause_of(found.fault, access)));
        request->setPaddr(found.address);
        if (!hart.machine.memory.range.holds(found.address))
            request->setFlags(gem5::Request::UNCACHEABLE | gem5::Request::STRICT_ORDER);
        return gem5::NoFault;
    }

    Hart &hart;
    const bool speculates;
};

} // namespace teesim
