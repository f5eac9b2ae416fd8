// PMP, the SPMP variants, tweak tags, the IOPMP, and the stack that orders them.
#include "models/devices/iopmp.h"
#include "models/protection/stack.h"
#include "tests/models/units/machine.h"

namespace teesim {

namespace {

constexpr Rights may_read = right_to(Access::Load), may_write = right_to(Access::Store);
constexpr Range first_word{ram_base, 8};

constexpr u64 napot(u64 base, u64 size) { return (base | (size / 2 - 1)) >> 2; }

Settings with_spmp(const std::string &variant) {
    Settings settings = small_machine();
    settings.pmp.entries = settings.spmp.entries = 8;
    settings.spmp.variant = variant;
    return settings;
}

// A stack with its CSRs, as a back end has it.
struct StackWithCsrs {
    explicit StackWithCsrs(const Settings &settings, TweakTags *tags = nullptr)
        : stack(settings, tags, [](Range) {}) {
        stack.install_csrs([this](u16 number, const ProtectionStack::Layer &layer) {
            return csrs.emplace(number, &layer.mechanism).second;
        });
    }
    void write(u16 number, u64 value) { csrs.at(number)->write_csr(number, value); }

    ProtectionStack stack;
    std::map<u16, Mechanism *> csrs;
};

} // namespace

TEST_CASE("PMP: the first entry that touches an access decides and must cover it") {
    Pmp pmp(small_machine());
    pmp.program({{EntryRegisters::Napot | may_read, napot(ram_base, 64)},
                 {EntryRegisters::Napot | all_rights, napot(ram_base, page_size)}});
    CHECK(pmp.rights({ram_base + 56, 8}, Privilege::User) == may_read);
    CHECK(pmp.rights({ram_base + 60, 8}, Privilege::User) == 0);
    CHECK(pmp.rights({ram_base + 64, 8}, Privilege::User) == all_rights);
    CHECK(pmp.rights({ram_base + page_size, 8}, Privilege::Supervisor) == 0);
    CHECK(!pmp.uniform({ram_base, page_size}));
}

TEST_CASE("PMP: a TOR entry begins at the address before it") {
    Pmp pmp(small_machine());
    pmp.program({{0, ram_base >> 2}, {EntryRegisters::Tor | may_read, (ram_base + 24) >> 2}});
    for (u64 address = ram_base - 8; address <= ram_base + 24; address += 8)
        CHECK(pmp.rights({address, 8}, Privilege::User) == Range{ram_base, 24}.holds(address));
}

TEST_CASE("PMP: only a locked entry binds machine mode") {
    Pmp pmp(small_machine());
    for (const u16 lock : {u16{0}, EntryRegisters::lock_bit}) {
        pmp.program({{static_cast<u16>(EntryRegisters::Napot | lock), napot(ram_base, 64)}});
        CHECK(pmp.rights(first_word, Privilege::Machine) == (lock ? 0 : all_rights));
    }
}

TEST_CASE("SPMP nanhu: it checks beside PMP and opens user memory to a supervisor under SUM") {
    StackWithCsrs hart(with_spmp("nanhu"));
    const Mechanisms &checks = hart.stack.checks();
    CHECK(!hart.stack.in_place_of_paging());
    hart.write(0x1b0, napot(ram_base, page_size));
    hart.write(0x1a0, EntryRegisters::Napot | all_rights);
    CHECK(checks.rights(first_word, Privilege::Supervisor) == all_rights); // it is still off
    hart.write(0x19f, 1);
    CHECK(checks.rights(first_word, Privilege::User) == all_rights);
    CHECK(checks.rights(first_word, Privilege::Supervisor) == 0);
    CHECK(hart.stack.set_sum(true));
    CHECK(checks.rights(first_word, Privilege::Supervisor) == (may_read | may_write));
}

TEST_CASE("SPMP sspmp: it stands in for paging with the entries that PMP delegates") {
    constexpr u16 siselect = 0x150, sireg = 0x151, sireg2 = 0x152, spmpen = 0x183, user = 0x100;
    StackWithCsrs hart(with_spmp("sspmp"));
    REQUIRE(hart.stack.in_place_of_paging());
    const Mechanism &spmp = *hart.stack.in_place_of_paging();
    CHECK(hart.stack.has_pmp_csrs());
    CHECK(spmp.rights(first_word, Privilege::User) == all_rights);
    hart.write(Spmp::delegation_csr, 8);
    hart.write(siselect, 0x100);
    hart.write(sireg, napot(ram_base, page_size));
    hart.write(sireg2, EntryRegisters::Napot | may_read | user);
    CHECK(spmp.rights(first_word, Privilege::User) == 0);
    hart.write(spmpen, 1);
    CHECK(spmp.rights(first_word, Privilege::User) == may_read);
}

TEST_CASE("stack: its storage is that of its layers beyond PMP") {
    CHECK(!ProtectionStack(small_machine(), nullptr, {}).storage_bits());
    CHECK(ProtectionStack(with_spmp("nanhu"), nullptr, {}).storage_bits() == 8 * (6 + 54) + 1);
}

TEST_CASE("stack: a CSR that the core has already is an error") {
    const ProtectionStack stack(with_spmp("nanhu"), nullptr, {});
    CHECK_THROWS_WITH(stack.install_csrs([](u16 number, const auto &) { return number != 0x1b0; }),
                      "SPMP has CSR 0x1b0, whose number is taken");
}

TEST_CASE("stack: a tweaked line refuses normal accesses and DMA but an earlier fault wins") {
    TweakTags tags({ram_base, ram_size}, 6);
    ProtectionStack stack(small_machine(), &tags, {});
    tags.retag(ram_base + line_size, {.session = 1});
    const auto fault_at = [&](u64 address, Fault earlier) {
        return stack.authenticate({earlier, address}, Privilege::User, {0, 8}, Access::Load).fault;
    };
    CHECK(fault_at(ram_base, Fault::None) == Fault::None);
    CHECK(fault_at(ram_base + line_size, Fault::None) == Fault::Authentication);
    CHECK(fault_at(ram_base + line_size, Fault::Access) == Fault::Access);
    CHECK(stack.admits_dma({ram_base, line_size}, Access::Load));
    CHECK(!stack.admits_dma({ram_base, line_size + 1}, Access::Load));
}

TEST_CASE("tweak tags: a page is uniform again once its last line has the new tweak") {
    TweakTags tags({ram_base, ram_size}, 6);
    for (u64 offset = 0; offset < page_size; offset += line_size) {
        tags.retag(ram_base + offset, {.session = 1});
        CHECK(tags.page_is_uniform(ram_base) == (offset + line_size == page_size));
    }
    CHECK(tags.of(ram_base + page_size).normal());
}

TEST_CASE("RVAS: only an address in a mode's range has a tweak") {
    Rvas rvas(small_machine());
    rvas.write_csr(RVAS_USER_RANGE + RVAS_BASE, 0x1000);
    rvas.write_csr(RVAS_USER_RANGE + RVAS_SIZE, 0x1000);
    const Translation found{Fault::None, ram_base};
    CHECK(rvas.tweak(Privilege::User, Access::Load, 0x1fc0, found).ranges == 1);
    CHECK(rvas.tweak(Privilege::User, Access::Load, 0x2000, found).normal());
    CHECK(rvas.tweak(Privilege::Machine, Access::Load, 0x1fc0, found).normal());
}

TEST_CASE("RVAS: the chip's own memory takes the monitor's tweak for none, and can refuse DMA") {
    Rvas rvas(small_machine());
    const auto is_normal = [&rvas](u64 address) {
        Translation found{Fault::None, address};
        found.type = RVAS_MONITOR;
        return rvas.tweak(Privilege::Machine, Access::Load, address, found).normal();
    };
    CHECK(!is_normal(ram_base));
    rvas.write_csr(RVAS_CHIP_END, ram_base + page_size);
    CHECK(is_normal(ram_base + page_size - 1));
    CHECK(!is_normal(ram_base + page_size));
    CHECK(rvas.admits_dma(first_word, Access::Load));
    rvas.write_csr(RVAS_CHIP_END, (ram_base + page_size) | RVAS_NO_DMA);
    CHECK(!rvas.admits_dma(first_word, Access::Load));
    CHECK(rvas.admits_dma({ram_base + page_size, 8}, Access::Store));
}

TEST_CASE("IOPMP: once enabled it admits only what an entry covers and allows") {
    constexpr u64 enable = 1, entry = offsetof(iopmp_registers, entry) / 4;
    Iopmp iopmp(2);
    iopmp.write(entry, napot(ram_base, page_size));
    iopmp.write(entry + 2, EntryRegisters::Napot | may_read);
    CHECK(iopmp.admits(first_word, Access::Store));
    iopmp.write(enable, 1);
    CHECK(iopmp.admits({ram_base, page_size}, Access::Load));
    CHECK(!iopmp.admits({ram_base, page_size + 1}, Access::Load));
    CHECK(!iopmp.admits(first_word, Access::Store));
}

} // namespace teesim
