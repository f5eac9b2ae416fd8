#include "sim/spike/debugging/target.h"

namespace teesim {

namespace {

constexpr u64 first_fp = 33, first_csr = 65, csr_count = 4096, privilege = first_csr + csr_count;
constexpr u64 last_fp_csr = 3;

std::string described(const std::string &name, u64 number, const char *type = "int") {
    return "<reg name='" + name + "' bitsize='64' type='" + type + "' regnum='" +
           std::to_string(number) + "'/>";
}

std::string feature(const std::string &name, const std::string &registers) {
    return "<feature name='org.gnu.gdb.riscv." + name + "'>" + registers + "</feature>";
}

// One stage of a walk. `locate` gives the physical address of an entry.
std::optional<u64> walk(const Ram &ram, u64 root, u64 address, unsigned root_bits, auto locate) {
    constexpr unsigned ppn_bits = 44;
    if (!mode_of(root))
        return address;
    u64 table = (root & low_bits(ppn_bits)) << page_shift;
    for (unsigned shift = top_shift_of(root), bits = root_bits; shift >= page_shift;
         shift -= level_bits, bits = level_bits) {
        const std::optional<u64> slot = locate(table + (address >> shift & low_bits(bits)) * 8);
        const u64 entry = slot && ram.range.holds(*slot) ? ram.read<u64>(*slot) : 0;
        if (!(entry & PteValid))
            break;
        table = (entry >> 10 & low_bits(ppn_bits)) << page_shift;
        if (entry & (PteRead | PteExecute))
            return table + (address & low_bits(shift));
    }
    return std::nullopt;
}

} // namespace

std::string describe_registers(const Hart &hart) {
    std::string integers, floats, csrs;
    for (u64 index = 0; index < 32; ++index) {
        integers += described("x" + std::to_string(index), index, index == 2 ? "data_ptr" : "int");
        floats += described("f" + std::to_string(index), first_fp + index, "ieee_double");
    }
    for (const auto &[number, name] : hart.core.csr_names())
        (number <= last_fp_csr ? floats : csrs) += described(name, first_csr + number);
    return "<target><architecture>riscv:rv64</architecture><osabi>none</osabi>" +
           feature("cpu", integers + described("pc", pc_register, "code_ptr")) +
           feature("fpu", floats) + feature("csr", csrs) +
           feature("virtual", described("priv", privilege)) + "</target>";
}

std::optional<u64> read_register(const Hart &hart, u64 number) {
    const Core &core = hart.core;
    if (number < first_fp)
        return number == pc_register ? core.pc : core.x[number];
    if (number < privilege)
        return number < first_csr ? core.f[2 * (number - first_fp)] : core.csr(number - first_csr);
    if (number == privilege)
        return static_cast<u64>(hart.fetch_context.privilege);
    return std::nullopt;
}

bool write_register(Hart &hart, u64 number, u64 value) {
    Core &core = hart.core;
    if (number == pc_register)
        core.pc = value & ~u64{1};
    else if (number < first_fp)
        core.x[number] = number ? value : 0;
    else if (number < first_csr)
        core.f[2 * (number - first_fp)] = value;
    return number < first_csr;
}

std::optional<u64> physical_address(const Hart &hart, u64 address) {
    const Context &context = hart.fetch_context;
    const auto second_stage = [&](u64 guest) {
        return walk(hart.ram, context.hgatp, guest, level_bits + 2, [](u64 slot) { return slot; });
    };
    const std::optional<u64> guest =
        walk(hart.ram, context.satp, address, level_bits, second_stage);
    const std::optional<u64> physical = guest ? second_stage(*guest) : std::nullopt;
    return physical && hart.ram.range.holds(*physical) ? physical : std::nullopt;
}

} // namespace teesim
