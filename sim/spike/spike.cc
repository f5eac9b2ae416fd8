// The adapter to libriscv at commit 591cff16. It is compiled with -fno-access-control, and it
// replaces a few of the library's functions, which the library calls through its PLT.
#include "sim/spike/spike.h"

#include <cstdio>
#include <iostream>

#include <riscv/platform.h>

#include <fesvr/term.h>
#include <riscv/devices.h>
#include <riscv/mmu.h>

// Thrown by wfi, and declared in a header that the package leaves out.
class wait_for_interrupt_t {};

namespace teesim {

namespace {

constexpr u64 serialised_pc = 5; // an instruction's answer when it has set state.pc itself
constexpr u64 finisher_base = 0x100000;
constexpr u64 console_limit = u64{80} << 20;

// QEMU's "sifive,test" device.
struct Finisher : abstract_device_t {
    bool load(reg_t, size_t length, uint8_t *bytes) override {
        std::memset(bytes, 0, length);
        return true;
    }
    bool store(reg_t offset, size_t length, const uint8_t *bytes) override {
        u32 command = 0;
        std::memcpy(&command, bytes, std::min(length, sizeof command));
        if (offset == 0 && (command & 0xffff) == 0x5555)
            code = 0;
        if (offset == 0 && (command & 0xffff) == 0x3333)
            code = command >> 16;
        return true;
    }
    reg_t size() override { return page_size; }

    std::optional<u64> code;
};

std::vector<Core *> cores; // by hart id, for the replaced functions

} // namespace

Trap Trap::of(Fault fault, Access access, u64 address) {
    constexpr std::array page{CAUSE_LOAD_PAGE_FAULT, CAUSE_STORE_PAGE_FAULT,
                              CAUSE_FETCH_PAGE_FAULT};
    constexpr std::array denied{CAUSE_LOAD_ACCESS, CAUSE_STORE_ACCESS, CAUSE_FETCH_ACCESS};
    return {static_cast<u64>((fault == Fault::Page ? page : denied)[static_cast<u8>(access)]),
            address};
}

struct Board::Devices : simif_t {
    Devices(const Settings &settings, Ram &ram) : ram(ram), isa(settings.text("isa")) {
        config.isa = isa.c_str();
        config.pmpregions = settings.number("pmp.entries");
        config.pmpgranularity = settings.number("pmp.grain");
        config.trigger_count = 0;
        debug_mmu = nullptr;
    }

    // The interrupt controllers look the harts up as they are built.
    void connect() {
        clint = std::make_unique<clint_t>(this, 0, false);
        plic = std::make_unique<plic_t>(this, PLIC_NDEV);
        uart = std::make_unique<ns16550_t>(plic.get(), NS16550_INTERRUPT_ID, NS16550_REG_SHIFT,
                                           NS16550_REG_IO_WIDTH);
        uart->dlm = 0; // Spike leaves it uninitialised
        bus.add_device(CLINT_BASE, clint.get());
        bus.add_device(PLIC_BASE, plic.get());
        bus.add_device(NS16550_BASE, uart.get());
        bus.add_device(finisher_base, &finisher);
    }

    char *addr_to_mem(reg_t address) override {
        return ram.range.holds(address) ? reinterpret_cast<char *>(ram.at(address)) : nullptr;
    }
    // Every device lies below RAM, and Spike's bus overflows at the very top of the address space.
    bool mmio_load(reg_t address, size_t length, uint8_t *bytes) override {
        return address < ram.range.base && bus.load(address, length, bytes);
    }
    bool mmio_store(reg_t address, size_t length, const uint8_t *bytes) override {
        return address < ram.range.base && bus.store(address, length, bytes);
    }
    void proc_reset(unsigned) override {}
    const cfg_t &get_cfg() const override { return config; }
    const std::map<size_t, processor_t *> &get_harts() const override { return harts; }
    const char *get_symbol(uint64_t) override { return nullptr; }

    Ram &ram;
    std::string isa;
    cfg_t config;
    std::map<size_t, processor_t *> harts;
    bus_t bus;
    std::unique_ptr<clint_t> clint;
    std::unique_ptr<plic_t> plic;
    std::unique_ptr<ns16550_t> uart;
    Finisher finisher;
};

Board::Board(const Settings &settings, Ram &ram)
    : devices(std::make_unique<Devices>(settings, ram)) {}
Board::~Board() = default;

void Board::advance_timer(u64 ticks) { devices->clint->tick(ticks); }

std::optional<u64> Board::ticks_until_interrupt(unsigned hart) const {
    const u64 due = devices->clint->get_mtimecmp(hart), now = devices->clint->get_mtime();
    return due > now ? std::optional(due - now) : std::nullopt;
}

std::optional<u64> Board::power_off_code() const { return devices->finisher.code; }

void Board::print(char character) {
    static u64 printed = 0;
    if (printed++ < console_limit)
        std::putchar(character);
}

struct Core::Processor : processor_t {
    Processor(const Settings &settings, Board::Devices &devices, unsigned id)
        : processor_t(devices.config.isa, devices.config.priv, &devices.config, &devices, id, false,
                      nullptr, std::cerr) {
        set_max_vaddr_bits(39);
        set_impl(IMPL_MMU_ASID, settings.flag("tlb.asids"));
        set_impl(IMPL_MMU_VMID, false);
        reset();
        for (auto *table : {&mmu->tlb_load, &mmu->tlb_store, &mmu->tlb_insn})
            std::memset(table, -1, sizeof *table);
        devices.harts[id] = this;
        if (devices.harts.size() == devices.config.nprocs())
            devices.connect();
    }
};

Core::Core(const Settings &settings, Board &board, unsigned id, Memory memory)
    : processor(std::make_unique<Processor>(settings, *board.devices, id)), pc(processor->state.pc),
      x(processor->state.XPR.data), f(processor->state.FPR.data[0].v), memory(std::move(memory)) {
    cores.push_back(this);
}
Core::~Core() = default;

Core::Semantics Core::decode(u32 bits) const {
    return reinterpret_cast<Semantics>(processor->decode_insn(insn_t(bits)));
}

std::optional<Trap> Core::execute(Semantics semantics, u32 bits) {
    // Spike's loop would stop to update the counters before a CSR instruction. Hart has done so.
    processor->state.serialized = true;
    try {
        const u64 next = reinterpret_cast<insn_func_t>(semantics)(processor.get(), bits, pc);
        if (next != serialised_pc)
            pc = next;
    } catch (trap_t &trap) {
        return Trap{trap.cause(), trap.get_tval()};
    } catch (wait_for_interrupt_t &) {
        waiting = true;
    }
    return std::nullopt;
}

void Core::take(Trap trap) {
    insn_trap_t spike_trap(trap.cause, false, trap.value);
    processor->take_trap(spike_trap, pc);
}

bool Core::interrupt_raised() const {
    const u64 enabled = processor->state.mie->read();
    return enabled && enabled & processor->state.mip->read();
}

bool Core::timer_enabled() const { return processor->state.mie->read() & MIP_MTIP; }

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

Context Core::context(Access access) const {
    const state_t &state = processor->state;
    const u64 status = state.mstatus->read();
    const bool borrowed = access != Access::Fetch && status & MSTATUS_MPRV;
    const u64 privilege = borrowed ? get_field(status, MSTATUS_MPP) : state.prv;
    if (privilege == PRV_M)
        return {};
    return {static_cast<Privilege>(privilege), state.satp->read(), (status & MSTATUS_SUM) != 0,
            (status & MSTATUS_MXR) != 0};
}

void Core::read_pmp(std::vector<Pmp::Registers> &entries) const {
    entries.resize(processor->n_pmp);
    for (unsigned index = 0; index < entries.size(); ++index) {
        const pmpaddr_csr_t &entry = *processor->state.pmpaddr[index];
        entries[index] = {entry.cfg, entry.read()};
    }
}

bool Core::has_extension(char letter) const { return processor->extension_enabled(letter); }

bool Core::fp_state_dirty() const {
    return (processor->state.mstatus->read() & MSTATUS_FS) == MSTATUS_FS;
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
    const u64 address = access.transformed_vaddr;
    const Translation result = cores[proc->get_id()]->memory(
        {address, length}, access.type == STORE ? Access::Store : Access::Load);
    if (result.fault == Fault::Page)
        throw_page_fault_exception(false, address, access.type);
    if (result.fault == Fault::Access)
        throw_access_exception(false, address, access.type);
    return result.address;
}

tlb_entry_t mmu_t::refill_tlb(reg_t, reg_t, char *, access_type) { return {}; }

// Spike calls this whenever privilege, satp, misa or a translation bit of mstatus may change.
void mmu_t::flush_tlb() {
    if (proc->get_id() < teesim::cores.size())
        teesim::cores[proc->get_id()]->context_changed = true;
}

void mmu_t::flush_icache() {}

void canonical_terminal_t::write(char character) { teesim::Board::print(character); }
