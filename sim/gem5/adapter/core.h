// The other parts of a gem5 core that we change: its CSRs, its fences, and what it tells of
// commits.
#pragma once

#include "arch/riscv/decoder.hh"
#include "arch/riscv/insts/amo.hh"
#include "arch/riscv/insts/mem.hh"

#include "sim/gem5/adapter/branches.h"
#include "sim/gem5/adapter/gem5.h"

namespace teesim {

class Registers final : public riscv::ISA {
public:
    Registers(const Params &params, Hart &hart) : ISA(params), hart(hart), known(riscv::CSRData) {
        if (!hart.machine.settings.core.time_csr)
            known.erase(riscv::CSR_TIME);
        if (const auto found = known.find(0x10a); found != known.end())
            senvcfg = found->second.physIndex;
        for (const auto &[number, mechanism] : hart.csrs) {
            known.erase(number);
            known.emplace(number,
                          riscv::CSRMetadata{"modelled", ours + number, 1 << riscv::RV64, 0});
        }
    }

    const std::unordered_map<int, riscv::CSRMetadata> &getCSRDataMap() const override {
        return known;
    }

    // As its core starts, and as that takes over from the other.
    void setThreadContext(gem5::ThreadContext *thread) override {
        ISA::setThreadContext(thread);
        if (!thread->getCpuPtr()->switchedOut())
            thread_of(hart).isa = this;
    }

    gem5::RegVal readMiscReg(gem5::RegIndex index) override {
        if (index >= ours)
            return hart.csrs.at(index - ours)->read_csr(index - ours);
        if (index == riscv::MISCREG_TIME)
            return hart.machine.board.time();
        if (index == riscv::MISCREG_CYCLE)
            return hart.machine.now();
        return index == riscv::MISCREG_INSTRET ? hart.instructions() : ISA::readMiscReg(index);
    }

    void setMiscReg(gem5::RegIndex index, gem5::RegVal value) override {
        if (index >= ours)
            return hart.write_csr(index - ours, value);
        if (index == riscv::MISCREG_SATP)
            return setMiscRegNoEffect(index, hart.legal_satp(value));
        // gem5 aborts at a field that it lacks. FIOM is the only one that our harts have.
        if (index == senvcfg)
            return setMiscRegNoEffect(index, value & 1);
        if (index == riscv::MISCREG_PRV)
            return hart.note_privilege(
                static_cast<Privilege>(std::exchange(miscRegFile[index], value)));
        if (index != riscv::MISCREG_IP && index != riscv::MISCREG_SIP)
            return ISA::setMiscReg(index, value);
        // gem5 would let software write every pending bit, and so lose a device's.
        const u64 writable = index == riscv::MISCREG_IP ? 0x22 : 0x2;
        ISA::setMiscReg(riscv::MISCREG_IP,
                        (value & writable) | (readMiscReg(riscv::MISCREG_IP) & ~writable));
    }

    // Each trap asks, once it has set its CSRs.
    gem5::Addr getFaultHandlerAddr(gem5::RegIndex vector, u64 cause,
                                   bool interrupt) const override {
        const bool to_machine = vector == riscv::MISCREG_MTVEC;
        hart.note_trap(cause | u64{interrupt} << 63,
                       miscRegFile[to_machine ? riscv::MISCREG_MEPC : riscv::MISCREG_SEPC],
                       miscRegFile[to_machine ? riscv::MISCREG_MTVAL : riscv::MISCREG_STVAL]);
        return ISA::getFaultHandlerAddr(vector, cause, interrupt);
    }

private:
    static constexpr int ours = 0x1000; // plus a CSR's number, as an index of gem5's

    Hart &hart;
    std::unordered_map<int, riscv::CSRMetadata> known;
    std::optional<gem5::RegIndex> senvcfg; // 24.0 has none
};

// sfence.vma and fence.i. gem5's wait for no earlier store, and take a register of 0 for x0.
class FenceInstruction final : public riscv::RiscvMacroInst {
public:
    static bool is_of_tlb(u32 bits) { return (bits & 0xfe007fff) == 0x12000073; }
    static bool is_of_code(u32 bits) { return (bits & 0x707f) == 0x100f; }

    FenceInstruction(riscv::ExtMachInst bits, Hart &hart)
        : RiscvMacroInst("fence", bits, gem5::No_OpClass) {
        microops = {new riscv::MemFenceMicro(bits, gem5::No_OpClass), new Action(bits, hart)};
        for (const Flags flag : {IsFirstMicroop, IsDelayedCommit, IsReadBarrier, IsWriteBarrier})
            microops[0]->setFlag(flag);
        for (const Flags flag : {IsLastMicroop, IsNonSpeculative, IsSerializeAfter, IsSquashAfter})
            microops[1]->setFlag(flag);
    }

    std::string generateDisassembly(gem5::Addr, const gem5::loader::SymbolTable *) const override {
        return mnemonic;
    }

private:
    struct Action final : riscv::RiscvMicroInst {
        Action(riscv::ExtMachInst bits, Hart &hart)
            : RiscvMicroInst("fence", bits, gem5::No_OpClass), hart(hart) {}

        // All before it has retired, so the thread's own registers are its operands.
        gem5::Fault execute(gem5::ExecContext *, gem5::trace::InstRecord *) const override {
            if (is_of_tlb(machInst.instBits) && !hart.fence(machInst.rs1, machInst.rs2))
                return std::make_shared<riscv::IllegalInstFault>("sfence.vma", machInst);
            return gem5::NoFault;
        }

        std::string generateDisassembly(gem5::Addr,
                                        const gem5::loader::SymbolTable *) const override {
            return mnemonic;
        }

        Hart &hart;
    };
};

class Decoder final : public riscv::Decoder {
public:
    Decoder(const gem5::RiscvDecoderParams &params, Hart &hart)
        : riscv::Decoder(params), hart(hart) {}

private:
    gem5::StaticInstPtr decodeInst(riscv::ExtMachInst instruction) override {
        const u32 bits = instruction.instBits;
        if (FenceInstruction::is_of_tlb(bits) || FenceInstruction::is_of_code(bits))
            return new FenceInstruction(instruction, hart);
        gem5::StaticInstPtr decoded = riscv::Decoder::decodeInst(instruction);
        // What follows may have been fetched in the old mode.
        if (bits == mret_bits || bits == sret_bits)
            decoded->setFlag(gem5::StaticInst::IsSquashAfter);
        if (decoded->isCondCtrl() && compressed(instruction))
            return new CompressedBranch(instruction, decoded);
        return decoded;
    }

    Hart &hart;
};

template <typename Stock> class Core final : public Stock {
public:
    template <typename Params>
    Core(const Params &params, Hart &hart, bool speculates)
        : Stock(params), hart(hart), speculates(speculates) {
        thread_of(hart).cores.push_back(this);
    }

    void probeInstCommit(const gem5::StaticInstPtr &instruction, gem5::Addr pc) override {
        u64 number = 0;
        if constexpr (requires { this->rob; })
            number = this->rob.readHeadInst(0)->seqNum;
        hart.note_commit({pc, number});
        if (instruction->isMicroop() && !instruction->isLastMicroop())
            return;
        if (speculates && instruction->isStore() && hart.protection.retags(Access::Store))
            if (const auto *store = dynamic_cast<const riscv::MemInst *>(instruction.get()))
                hart.note_committed_store(thread_of(hart).context()->getReg(store->srcRegIdx(0)) +
                                          store->offset);
        hart.retire(static_cast<const riscv::RiscvStaticInst &>(*instruction).machInst.instBits,
                    pc);
    }

private:
    Hart &hart;
    const bool speculates;
};

} // namespace teesim
