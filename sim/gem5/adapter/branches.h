// gem5 24 forgets that an instruction is compressed when it copies a pc. O3 then takes such a
// branch for taken whenever it falls through, and trains its predictor so.
#pragma once

#include "arch/riscv/insts/static_inst.hh"

namespace teesim {

// Says so again, and leaves the rest to gem5's own instruction.
class CompressedBranch final : public gem5::RiscvISA::RiscvStaticInst {
public:
    CompressedBranch(gem5::RiscvISA::ExtMachInst bits, gem5::StaticInstPtr stock)
        : RiscvStaticInst("branch", bits, stock->opClass()), stock(stock) {
        setRegIdxArrays(reinterpret_cast<RegIdArrayPtr>(&CompressedBranch::sources), nullptr);
        setSrcRegIdx(_numSrcRegs++, stock->srcRegIdx(0));
        for (const Flags flag : {IsInteger, IsControl, IsDirectControl, IsCondControl})
            flags[flag] = true;
    }

    gem5::Fault execute(gem5::ExecContext *context,
                        gem5::trace::InstRecord *record) const override {
        auto pc = context->pcState().as<gem5::RiscvISA::PCState>();
        pc.compressed(true);
        context->pcState(pc);
        return stock->execute(context, record);
    }
    std::unique_ptr<gem5::PCStateBase> branchTarget(const gem5::PCStateBase &pc) const override {
        return stock->branchTarget(pc);
    }
    std::string generateDisassembly(gem5::Addr pc,
                                    const gem5::loader::SymbolTable *symbols) const override {
        return stock->disassemble(pc, symbols);
    }

private:
    const gem5::StaticInstPtr stock;
    gem5::RegId sources[1];
};

} // namespace teesim
