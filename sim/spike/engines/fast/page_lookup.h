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
    void follow_context();

    // Both give the address in RAM if the whole page may be used, or for data the whole line, and
    // otherwise 0, perhaps with `trap` set.
    u64 locate_code(u64 pc) {
        const u64 physical = settled_code(pc);
        return physical ? physical
                        : look_up(*fetch_pages, hart.fetch_context, {pc, 2}, Access::Fetch);
    }
    u64 locate_data(Range bytes, Access access) {
        const u64 physical = table(*frame.data_pages, access).find(bytes.base);
        return physical ? physical : look_up(*frame.data_pages, hart.data_context, bytes, access);
    }
    // The physical address if its page is settled, or 0.
    u64 settled_code(u64 pc) const { return table(*fetch_pages, Access::Fetch).find(pc); }

    std::optional<Trap> trap;  // raised by a slow path, and not yet taken
    bool translatable = false; // misa has all that host code assumes

private:
    static SettledPages &table(PageTables &tables, Access access) {
        return tables[static_cast<u8>(access)];
    }

    Tlb &tlb_for(Access access) { return access == Access::Fetch ? hart.mmu.itlb : hart.mmu.dtlb; }
    u64 look_up(PageTables &tables, const Context &context, Range bytes, Access access);
    bool settles_data_page(const Context &context) const;

    Hart &hart;
    Frame &frame;
    const CodeCache &code;
    PageTables *fetch_pages = &machine_pages;
    Context lower_context;
    u64 context_version = ~u64{0}, protection_version = 0;
    u64 no_stamp = 0; // for pages that no TLB holds
    // Machine mode has tables of its own, so that a trap and its return forget nothing.
    PageTables machine_pages, lower_pages;
};

} // namespace teesim
