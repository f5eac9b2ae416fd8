// The TLBs, the walker, and the verdicts that the MMU keeps.
#include "models/mmu/mmu.h"
#include "tests/models/units/machine.h"

namespace teesim {

namespace {

constexpr u64 megapage = 1 << 21, frames = ram_base + megapage;
constexpr Context paged{.privilege = Privilege::Supervisor,
                        .satp = u64{8} << 60 | ram_base >> page_shift};

TlbEntry entry_for_page(u64 number, u16 asid = 0, u8 flags = 0) {
    TlbEntry entry;
    entry.page = entry.fenced_by = {number * page_size, page_size};
    entry.space.asid = asid;
    entry.flags = flags;
    return entry;
}

// Sv39 tables that map 4 KiB pages from 0 and a megapage after them, both onto `frames`.
struct PagedHart {
    explicit PagedHart(const Settings &settings = small_machine())
        : protection(settings, nullptr, {}),
          mmu(
              settings, protection, clock, [](Range) { return 0; },
              [this](u64 address) { return words[address]; }) {
        constexpr u64 middle = ram_base + page_size, last = middle + page_size;
        constexpr u64 leaf = PteValid | PteRead | PteAccessed;
        words[ram_base] = middle >> 2 | PteValid;
        words[middle] = last >> 2 | PteValid;
        words[middle + 8] = frames >> 2 | leaf;
        for (u64 page = 0; page < 8; ++page)
            words[last + 8 * page] = (frames + page * page_size) >> 2 | leaf;
    }

    Translation load(u64 address) { return mmu.translate(paged, {address, 8}, Access::Load); }
    void allow_only_below(u64 end) {
        protection.program_pmp({{EntryRegisters::Tor | all_rights, end >> 2}});
    }

    std::map<u64, u64> words;
    Clock clock;
    ProtectionStack protection;
    Mmu mmu;
};

} // namespace

TEST_CASE("TLB: it holds as many pages as it has entries") {
    Tlb tlb(4, 4);
    for (u64 page = 0; page < 9; ++page)
        tlb.insert(entry_for_page(page));
    unsigned held = 0;
    tlb.inspect([&](const TlbEntry &) { ++held; });
    CHECK(held == 4);
    CHECK(tlb.find(8 * page_size, {}));
}

TEST_CASE("TLB: it takes a registered policy as a cache does") {
    Settings settings = small_machine();
    settings.dtlb.replacement = "fifo";
    Tlb tlb(2, 2);
    tlb.choose_policy(settings, settings.dtlb);
    tlb.insert(entry_for_page(0));
    tlb.insert(entry_for_page(1));
    CHECK(tlb.find(0, {})); // which under pseudo-LRU would save it
    tlb.insert(entry_for_page(2));
    CHECK(!tlb.find(0, {}));
    CHECK(tlb.find(page_size, {}));
}

TEST_CASE("TLB: a fence for one ASID spares the others and global pages") {
    Tlb tlb(4, 4);
    tlb.insert(entry_for_page(0, 1));
    tlb.insert(entry_for_page(0, 2));
    tlb.insert(entry_for_page(1, 1, PteGlobal));
    tlb.fence({{}, std::nullopt, 1});
    CHECK(!tlb.find(0, {.asid = 1}));
    CHECK(tlb.find(0, {.asid = 2}));
    CHECK(tlb.find(page_size, {.asid = 3}));
}

TEST_CASE("walker: a miss reads one entry at each level and a hit none") {
    PagedHart hart;
    CHECK(hart.load(page_size + 16).address == frames + page_size + 16);
    CHECK(hart.clock.now() == 3 * level_cycles);
    hart.load(page_size);
    CHECK(hart.load(megapage + 16).address == frames + 16);
    CHECK(hart.clock.now() == (3 + 2) * level_cycles);
}

TEST_CASE("walker: its cache makes each upper level one cycle") {
    Settings settings = small_machine();
    settings.walker.cache_entries = 2;
    PagedHart hart(settings);
    hart.load(0);
    hart.load(page_size);
    CHECK(hart.clock.now() == 3 * level_cycles + 2 + level_cycles);
}

TEST_CASE("walker: a missing page is a page fault and a protected table an access fault") {
    PagedHart hart;
    CHECK(hart.load(8 * page_size).fault == Fault::Page);
    CHECK(hart.mmu.translate(paged, {0, 8}, Access::Store).fault == Fault::Page);
    hart.allow_only_below(ram_base);
    CHECK(hart.load(page_size).fault == Fault::Access);
}

TEST_CASE("MMU: a cached verdict outlives PMP's change until a fence") {
    for (const bool cached : {true, false}) {
        Settings settings = small_machine();
        settings.pmp.cached_in_tlb = cached;
        PagedHart hart(settings);
        CHECK(hart.load(0).fault == Fault::None);
        hart.allow_only_below(frames);
        CHECK(hart.load(0).fault == (cached ? Fault::None : Fault::Access));
        hart.mmu.fence({});
        CHECK(hart.load(0).fault == Fault::Access);
    }
}

TEST_CASE("MMU: a megapage that PMP covers in part is held as 4 KiB pieces") {
    Settings settings = small_machine();
    settings.pmp.cached_in_tlb = settings.tlb.superpage_verdicts = true;
    PagedHart hart(settings);
    hart.allow_only_below(frames + page_size);
    CHECK(hart.load(megapage).fault == Fault::None);
    CHECK(hart.load(megapage + page_size).fault == Fault::Access);
    CHECK(counter_of(hart.mmu, "tlb.splits") == 2);
}

} // namespace teesim
