// All of the gem5 back end that lies outside its adapter. It runs in an empty folder.
#include "firmware/common/layout.h"
#include "firmware/include/teesim/rvas.h"
#include "tests/backends/gem5/units/stand_in.h"

namespace teesim {

namespace {

constexpr u64 secret = ram_base + 0x10000, code = ram_base + 0x100;

Settings one_hart() {
    Settings settings = small_machine();
    settings.harts = 1;
    settings.timer.frequency = settings.core.frequency / 100;
    settings.checker = settings.boot.enclaves = true;
    return settings;
}

struct Running {
    explicit Running(const Settings &settings = one_hart()) : machine(settings, gem5) {
        machine.power_on();
    }

    void mark(u32 kind, u64 first, u64 second = 0, u64 third = 0) {
        std::ranges::copy(std::array{first, second, third}, &gem5.only.state.registers[10]);
        hart.retire(kind << 20 | 0x2013, code);
        gem5.only.state.registers = {};
    }
    void enter(Privilege next) {
        hart.note_privilege(std::exchange(gem5.only.state.privilege, next));
    }

    StandIn gem5;
    Machine machine;
    Hart &hart = machine.harts[0];
    Board &board = machine.board;
};

} // namespace

TEST_CASE_FIXTURE(Running, "only the latest alarm rings, at its tick") {
    board.write(CLINT_BASE + 0x4000, 2);
    board.write(CLINT_BASE + 0x4000, 5);
    gem5.run_to(499);
    CHECK(gem5.only.raised.empty());
    gem5.run_to(500);
    CHECK(gem5.only.raised == std::set{Interrupt::Timer});
    board.write(CLINT_BASE + 0xbff8, 0);
    CHECK(gem5.only.raised.empty());
}

TEST_CASE_FIXTURE(Running, "the UART interrupts supervisor mode, except while that is claimed") {
    constexpr u64 claim = PLIC_BASE + 0x201004;
    board.write(PLIC_BASE + 4, 1);
    board.write(PLIC_BASE + 0x2080, 2);
    board.write(UART_BASE + 1, 2);
    CHECK(gem5.only.raised == std::set{Interrupt::SupervisorExternal});
    CHECK(board.read(claim) == 1);
    CHECK(gem5.only.raised.empty());
    board.write(claim, 1);
    CHECK(gem5.only.raised.size() == 1);
    board.write(UART_BASE + 1, 0);
    CHECK(board.read(claim) == 0);
}

TEST_CASE_FIXTURE(Running,
                  "the detailed core runs from the first creation to the last destruction") {
    CHECK(!machine.wants_detail);
    mark(MARK_PHASE, 1, PHASE_CREATE);
    mark(MARK_PHASE, 1, PHASE_DESTROY);
    CHECK(machine.wants_detail);
    mark(MARK_PHASE, 1, PHASE_DONE);
    CHECK(!machine.wants_detail);
}

TEST_CASE_FIXTURE(Running, "an access to another's memory is a violation only if it commits") {
    mark(MARK_OWNER, secret, page_size, 1);
    enter(Privilege::Supervisor);
    hart.translate({secret, 8}, Access::Load, {code, 7}, true);
    hart.note_commit({code, 8});
    CHECK(machine.ending.empty());
    hart.translate({secret, 8}, Access::Load, {code, 9}, true);
    hart.note_commit({code, 9});
    CHECK(machine.ending == "violation");
}

TEST_CASE_FIXTURE(Running,
                  "memory counts as scrubbed while the monitor's stores are on their way") {
    mark(MARK_FREE_MEMORY, secret, page_size, MARK_NOBODY);
    machine.memory.write(secret + 8, 77);
    bool scrubs = false;
    SUBCASE("scrubbed") { scrubs = true; }
    SUBCASE("not scrubbed") {}
    hart.translate({secret + (scrubs ? 8 : 0), 8}, Access::Store, {}, true);
    mark(MARK_OWNER, secret, page_size, 2);
    enter(Privilege::Supervisor);
    CHECK(machine.ending == (scrubs ? "" : "violation"));
}

TEST_CASE("satp takes the modes and the ASIDs that the settings give") {
    constexpr u64 sv48 = u64{9} << 60 | 5, asid = u64{3} << 44;
    Settings settings = one_hart();
    CHECK(Running(settings).hart.legal_satp(sv48) == 0);
    settings.mmu.address_bits = 48;
    CHECK(Running(settings).hart.legal_satp(sv48 | asid) == (sv48 | asid));
    settings.tlb.asids = false;
    CHECK(Running(settings).hart.legal_satp(sv48 | asid) == sv48);
}

TEST_CASE("a tweak that leaves the tweak cache takes its lines out of gem5's caches") {
    Settings settings = one_hart();
    settings.rvas.enabled = true;
    settings.rvas.tweak_entries = settings.rvas.tweak_ways = 1;
    Running running(settings);
    for (const u64 session : {1, 2}) {
        const u64 address = secret + session * page_size;
        running.hart.protection.tags->retag(address, {.session = session});
        running.gem5.only.cached.insert(address);
        running.hart.note_fill(address);
    }
    CHECK(running.gem5.only.cached == std::set{secret + 2 * page_size});
}

TEST_CASE("a machine that is handed over keeps its registers, time, tweaks and owners") {
    Settings settings = one_hart();
    settings.rvas.enabled = true;
    settings.spmp.variant = "nanhu";
    settings.spmp.entries = 8;
    constexpr u16 spmp_configs = 0x1a0, second_spmp_address = 0x1b1;
    Running first(settings);
    first.hart.write_csr(second_spmp_address, 0x1234);
    first.hart.write_csr(spmp_configs, 0x8100); // which locks that address
    first.mark(MARK_OWNER, secret, page_size, 1);
    first.hart.write_csr(RVAS_USER_RANGE, 0x4000);
    first.hart.protection.tags->retag(secret + line_size, {.session = 5});
    Counters registers{{"pc", code}, {"privilege", 1}};
    for (unsigned index = 0; index < 32; ++index)
        registers["x" + std::to_string(index)] = registers["f" + std::to_string(index)] = index;
    SavedState state{1000, {{registers, 50, MARK_HOST}}, {{CLINT_BASE + 0xbff8, 10}}};
    Htif htif(settings, first.machine.memory, first.machine.console);
    state.transfer_with(Archive::Save, first.machine.measurement, first.machine.checker,
                        first.machine.console, htif);
    transfer_protection(".", Archive::Save, {&first.hart.protection});

    Running second(settings);
    std::filesystem::remove("state");
    std::filesystem::remove("protection");
    CHECK(second.gem5.only.state.registers[32 + 7] == 7);
    CHECK(second.machine.now() == 1000);
    CHECK(second.board.time() == 10);
    CHECK(second.hart.instructions() == 50);
    CHECK(second.hart.csrs.at(RVAS_USER_RANGE)->read_csr(RVAS_USER_RANGE) == 0x4000);
    CHECK(second.hart.csrs.at(spmp_configs)->read_csr(second_spmp_address) == 0x1234);
    CHECK(second.hart.protection.tags->of(secret + line_size).session == 5);
    second.hart.translate({secret, 8}, Access::Load, {code}, false);
    second.hart.note_commit({code});
    CHECK(second.machine.ending == "violation");
}

} // namespace teesim
