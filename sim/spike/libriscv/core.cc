// One of Spike's processors, and the functions of its MMU that we replace.
#include "sim/spike/libriscv/processor.h"

#include <iostream>

#include <riscv/extension.h>
#include <riscv/mmu.h>

#include "sim/spike/hart/instruction.h"

// Thrown by wfi, and declared in a header that the package leaves out.
class wait_for_interrupt_t {};

namespace teesim {

namespace {

constexpr u64 serialised_pc = 5; // an instruction's answer when it has set state.pc itself

struct MechanismCsr : csr_t {
    MechanismCsr(processor_t *processor, u16 number, Mechanism &mechanism, u64 &writes,
                 bool for_guests)
        : csr_t(processor, number), mechanism(mechanism), writes(writes), for_guests(for_guests) {}

    void verify_permissions(insn_t instruction, bool write) const override {
        csr_t::verify_permissions(instruction, write);
        if (state->v && !for_guests)
            // NOLINTNEXTLINE(bugprone-std-exception-baseclass): this is how Spike raises a trap
            throw trap_virtual_instruction(instruction.bits());
    }
    reg_t read() const noexcept override { return mechanism.read_csr(address); }
    bool unlogged_write(reg_t value) noexcept override {
        mechanism.write_csr(address, value);
        ++writes;
        return true;
    }

    Mechanism &mechanism;
    u64 &writes;
    bool for_guests;
};

// For the replaced functions.
std::vector<Core *> cores; // by hart id

// It reads the registers' own fields, since every trap comes here.
[[gnu::always_inline]] inline Context lower_context(const state_t &state, u64 privilege,
                                                    bool virtualised) {
    const u64 host = state.mstatus->val, own = virtualised ? state.vsstatus->val : host;
    return {.privilege = static_cast<Privilege>(privilege),
            .satp = state.satp->readvirt(virtualised),
            .sum = (own & MSTATUS_SUM) != 0,
            .mxr = ((host | own) & MSTATUS_MXR) != 0,
            .virtualised = virtualised,
            .guest_mxr = virtualised && host & MSTATUS_MXR,
            .hgatp = virtualised ? state.hgatp->read() : 0};
}

// Only software's own SEIP takes part in setting or clearing bits of mip. Spike would latch the
// PLIC's too, and the interrupt would then never end.
std::optional<u64> seip_after(u32 bits, const state_t &state) {
    constexpr u32 either = ~(MATCH_CSRRS ^ MATCH_CSRRC) & ~(MATCH_CSRRS ^ MATCH_CSRRSI);
    if ((bits & (0xfff00000 | MASK_CSRRS) & either) != (CSR_MIP << 20 | MATCH_CSRRS)) [[likely]]
        return std::nullopt;
    const bool clears = field(bits, 12, 12), immediate = field(bits, 14, 14);
    const u64 own = state.mvip->basic_csr_t::read();
    const u64 operand = immediate ? 0 : state.XPR[field(bits, 19, 15)];
    return clears ? own & ~operand : own | operand;
}

} // namespace

Trap Trap::of(Translation failed, const Context &context, Access access, u64 address) {
    constexpr u64 walker_read = 0x3000; // the pseudoinstruction for it
    const u64 cause = cause_of(failed.fault, access);
    if (failed.fault != Fault::GuestPage && failed.fault != Fault::GuestTable)
        return {cause, address, context.virtualised};
    return {cause, address, true, failed.address >> 2,
            failed.fault == Fault::GuestTable ? walker_read : 0};
}

Core::Processor::Processor(const Settings &settings, Board::Devices &devices, unsigned id)
    : processor_t(devices.config.isa, devices.config.priv, &devices.config, &devices, id, false,
                  nullptr, std::cerr) {
    set_max_vaddr_bits(settings.mmu.address_bits);
    set_impl(IMPL_MMU_ASID, settings.tlb.asids);
    set_impl(IMPL_MMU_VMID, settings.tlb.asids);
    for (const std::string &name : settings.extension)
        register_extension(find_extension(name.c_str())());
    reset();
    for (freg_t &wide : state.FPR.data) // no core here has the upper half, which Q would use
        wide.v[1] = ~u64{0};
    if (!settings.core.time_csr)
        state.csrmap.erase(CSR_TIME);
    for (auto *table : {&mmu->tlb_load, &mmu->tlb_store, &mmu->tlb_insn})
        std::memset(table, -1, sizeof *table);
    devices.harts[id] = this;
    if (devices.harts.size() == devices.config.nprocs())
        devices.connect();
}

Core::Core(const Settings &settings, Board &board, unsigned id, Memory memory)
    : processor(new (storage.data()) Processor(settings, *board.devices, id)), id(id),
      pc(processor->state.pc), x(processor->state.XPR.data), f(processor->state.FPR.data[0].v),
      memory(std::move(memory)) {
    static_assert(sizeof(Processor) <= sizeof storage && alignof(Processor) <= 16);
    cores.push_back(this);
}
Core::~Core() { std::destroy_at(processor); }

Core::Semantics Core::decode(u32 bits) const {
    return reinterpret_cast<Semantics>(processor->decode_insn(insn_t(bits)));
}

bool Core::is_custom(u32 bits) const {
    return std::ranges::any_of(processor->custom_instructions, [bits](const insn_desc_t &custom) {
        return (bits & custom.mask) == custom.match;
    });
}

std::optional<Trap> Core::execute(Semantics semantics, u32 bits) {
    // Spike's loop would stop to update the counters before a CSR instruction. Hart has done so.
    processor->state.serialized = true;
    const std::optional<u64> software_seip = seip_after(bits, processor->state);
    try {
        const u64 next = reinterpret_cast<insn_func_t>(semantics)(processor, bits, pc);
        if (next != serialised_pc)
            pc = next;
        if (software_seip) [[unlikely]]
            processor->state.mvip->write_with_mask(MIP_SEIP, *software_seip);
    } catch (trap_t &trap) {
        return Trap{trap.cause(), trap.get_tval(), trap.has_gva(), trap.get_tval2(),
                    trap.get_tinst()};
    } catch (wait_for_interrupt_t &) {
        waiting = true;
    }
    return std::nullopt;
}

void Core::take(Trap trap) {
    mem_trap_t spike_trap(trap.cause, trap.value_is_guest_address, trap.value, trap.guest_physical,
                          trap.instruction);
    processor->take_trap(spike_trap, pc);
}

void Core::note_time(u64 mtime, bool timer_is_due) {
    processor->state.time->sync(mtime);
    processor->state.mip->backdoor_write_with_mask(MIP_MTIP, timer_is_due ? MIP_MTIP : 0);
}

bool Core::interrupt_raised() const {
    const u64 enabled = processor->state.mie->read();
    return enabled && enabled & processor->state.mip->read();
}

bool Core::timer_enabled() const { return processor->state.mie->read() & MIP_MTIP; }

bool Core::woken_by_device() const {
    return processor->state.mie->read() & processor->state.mip->read() & ~MIP_MTIP;
}

std::optional<Trap> Core::interrupt_to_take() {
    try {
        processor->take_pending_interrupt();
    } catch (trap_t &trap) {
        return Trap{trap.cause()};
    }
    return std::nullopt;
}

void Core::count(u64 cycles, u64 instructions, u64 inhibit) {
    // An instruction that writes a counter does not also add to it.
    const auto add = [](wide_counter_csr_t &counter, u64 amount) {
        counter.bump(counter.written ? 0 : amount);
    };
    add(*processor->state.mcycle, inhibit & MCOUNTINHIBIT_CY ? 0 : cycles);
    add(*processor->state.minstret, inhibit & MCOUNTINHIBIT_IR ? 0 : instructions);
}

u64 Core::inhibited_counters() const { return processor->state.mcountinhibit->read(); }

bool Core::holds_reservation() const { return processor->mmu->load_reservation_address != ~u64{0}; }

void Core::drop_reservation() { processor->mmu->yield_load_reservation(); }

bool Core::add_csr(u16 number, const ProtectionStack::Layer &layer, u64 &writes) {
    const auto csr = std::make_shared<MechanismCsr>(processor, number, layer.mechanism, writes,
                                                    layer.for_guests);
    return processor->state.csrmap.emplace(number, csr).second;
}

void Core::remove_pmp_csrs() {
    for (u64 number = CSR_PMPCFG0; number <= CSR_PMPADDR63; ++number)
        processor->state.csrmap.erase(number);
}

u16 Core::vmid() const { return get_field(processor->state.hgatp->read(), HGATP64_VMID); }

void Core::read_contexts(Context &fetch, Context &data) const {
    const state_t &state = processor->state;
    const auto read = [&state](Context &context, u64 privilege, bool virtualised) {
        context = privilege == PRV_M ? Context{} : lower_context(state, privilege, virtualised);
    };
    const u64 status = state.mstatus->val;
    read(fetch, state.prv, state.v);
    if (status & MSTATUS_MPRV)
        read(data, get_field(status, MSTATUS_MPP), status & MSTATUS_MPV);
    else
        read(data, state.prv, state.v);
}

void Core::read_pmp(std::vector<EntryRegisters> &entries) const {
    entries.resize(processor->n_pmp);
    for (unsigned index = 0; index < entries.size(); ++index) {
        const pmpaddr_csr_t &entry = *processor->state.pmpaddr[index];
        entries[index] = {entry.cfg, entry.read()};
    }
}

bool Core::has_extension(char letter) const { return processor->extension_enabled(letter); }

bool Core::fp_state_dirty() const {
    const state_t &state = processor->state;
    const u64 status = state.mstatus->val & (state.v ? state.vsstatus->val : MSTATUS_FS);
    return (status & MSTATUS_FS) == MSTATUS_FS && state.misa->extension_enabled('D');
}

bool Core::rounds_to_nearest() const { return processor->state.frm->val == FP_RD_NE; }

u8 Core::fp_flags() const { return processor->state.fflags->val; }

void Core::raise_fp_flags(u8 flags) { processor->state.fflags->val |= flags; }

bool Core::sum() const { return processor->state.mstatus->val & MSTATUS_SUM; }

u64 Core::csr(unsigned number) const {
    const auto found = processor->state.csrmap.find(number);
    return found == processor->state.csrmap.end() ? 0 : found->second->read();
}

Counters Core::registers() const {
    Counters values{{"pc", pc}, {"privilege", processor->state.prv}};
    for (unsigned index = 0; index < NXPR; ++index) {
        values["x" + std::to_string(index)] = x[index];
        values["f" + std::to_string(index)] = f[2 * index];
    }
    for (const auto &[number, csr] : processor->state.csrmap)
        values["csr" + std::to_string(number)] = csr->read();
    return values;
}

} // namespace teesim

reg_t mmu_t::translate(mem_access_info_t access, reg_t length) {
    using namespace teesim;
    Context guest;
    if (access.flags.forced_virt) {
        guest = lower_context(proc->state, access.effective_priv, true);
        guest.reads_code = access.flags.hlvx;
    }
    const auto result = cores[proc->get_id()]->memory(
        {access.transformed_vaddr, length}, access.type == STORE ? Access::Store : Access::Load,
        access.flags.forced_virt ? &guest : nullptr);
    if (const Trap *trap = std::get_if<Trap>(&result))
        // NOLINTNEXTLINE(bugprone-std-exception-baseclass): this is how Spike raises a trap
        throw mem_trap_t(trap->cause, trap->value_is_guest_address, trap->value,
                         trap->guest_physical, trap->instruction);
    return std::get<u64>(result);
}

tlb_entry_t mmu_t::refill_tlb(reg_t, reg_t, char *, access_type) { return {}; }

// Spike calls this whenever privilege, satp, misa or a translation bit of mstatus may change.
void mmu_t::flush_tlb() {
    if (proc->get_id() < teesim::cores.size())
        teesim::cores[proc->get_id()]->context_changed = true;
}

void mmu_t::flush_icache() {}
