// Translates the fast engine's addresses, and keeps its settled pages true to the TLBs, to the
// protection stack and to the hart's context.
#pragma once

#include "sim/spike/engines/fast/code_cache.h"

namespace teesim {

class PageLookup {
public:
    PageLookup(Hart &hart, Frame &frame, const CodeCache &code);
    PageLookup(const PageLookup &) = delete;

    // Before host code runs.
    void follow_context() {
        if (protection_version != hart.protection_version)
            follow_protection();
        if (context_version != hart.context_version)
            change_tables();
    }

    // Both give the address in RAM if the whole page may be used, or for data the whole line, and
    // otherwise 0, perhaps with `trap` set.
    u64 locate_code(u64 pc) {
        return locate(current->code, hart.fetch_context, {pc, 2}, Access::Fetch);
    }
    u64 locate_data(Range bytes, Access access) {
        return locate(current->data, hart.data_context, bytes, access);
    }

    // Likewise, but only for a page whose use takes no time and is all that the TLB has to hear of.
    u64 renew_code(u64 pc) { return renew(current->code, hart.mmu.itlb, pc, false); }
    u64 renew_data(u64 address, bool store) {
        return renew(current->data, hart.mmu.dtlb, address, store);
    }

    std::optional<Trap> trap;  // raised by a slow path, and not yet taken
    bool translatable = false; // misa has all that host code assumes

private:
    // One context's settled pages.
    struct Tables {
        explicit Tables(Mmu &mmu);
        void clear();

        Context fetch_context, data_context;
        u64 entered = 0; // the hart's context_version, when it last was
        LazyArray<SettledPages::Slot> slots;
        SettledPages data, code;
    };
    // Enough for a guest's kernel and program beside a host's, so that a trap forgets nothing.
    static constexpr unsigned most_contexts = 6;

    u64 locate(SettledPages &pages, const Context &context, Range bytes, Access access) {
        const u64 host = pages.find(bytes.base, access == Access::Store);
        return host ? host - hart.ram.host_offset() : look_up(pages, context, bytes, access);
    }
    u64 renew(SettledPages &pages, Tlb &tlb, u64 address, bool store) {
        u64 *stamp = pages.find_aged(address, store);
        if (stamp && stamp != &no_stamp)
            tlb.use_again(stamp);
        return stamp ? pages.renew(address, store) - hart.ram.host_offset() : 0;
    }
    [[gnu::noinline]] u64 look_up(SettledPages &pages, const Context &context, Range bytes,
                                  Access access);
    bool settles_data_page(const Context &context) const;
    template <SettledPages Tables::*side> void follow_tlb(Tlb &tlb);
    void follow_protection();
    void change_tables();
    Tables &tables_for_lower_context();

    Hart &hart;
    Frame &frame;
    const CodeCache &code;
    Tables machine; // which no TLB serves
    std::vector<std::unique_ptr<Tables>> lower;
    Tables *current = &machine;
    u64 context_version = ~u64{0}, protection_version = 0;
    u64 no_stamp = 0; // for pages that no TLB holds
};

} // namespace teesim
