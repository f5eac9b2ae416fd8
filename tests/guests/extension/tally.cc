// A Spike extension: one CSR, and an instruction that adds the doubleword at rs1 to it and gives
// the sum. The instruction takes an encoding of `add`, with x0 as its second source.
#include <riscv/extension.h>
#include <riscv/mmu.h>

namespace {

constexpr reg_t tally_csr = 0x8c0;

reg_t tally(processor_t *processor, insn_t instruction, reg_t pc) {
    state_t &state = *processor->get_state();
    csr_t &total = *state.csrmap[tally_csr];
    total.write(total.read() + processor->get_mmu()->load<uint64_t>(state.XPR[instruction.rs1()]));
    state.XPR.write(instruction.rd(), total.read());
    return pc + 4;
}

struct Tally : extension_t {
    const char *name() const override { return "tally"; }
    std::vector<insn_desc_t> get_instructions(const processor_t &) override {
        return {{0x33, 0xfff0707f, tally, tally, tally, tally, tally, tally, tally, tally}};
    }
    std::vector<disasm_insn_t *> get_disasms(const processor_t *) override { return {}; }
    std::vector<csr_t_p> get_csrs(processor_t &processor) const override {
        return {std::make_shared<basic_csr_t>(&processor, tally_csr, 0)};
    }
};

REGISTER_EXTENSION(tally, [] { return new Tally; })

} // namespace
