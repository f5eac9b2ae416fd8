#include "sim/spike/engines/fast/page_lookup.h"

namespace teesim {

namespace {

void clear(PageTables &tables) {
    for (SettledPages &pages : tables)
        pages.clear();
}

} // namespace

PageLookup::PageLookup(Hart &hart, Frame &frame, const CodeCache &code)
    : hart(hart), frame(frame), code(code) {
    frame.data_pages = &machine_pages;
    for (PageTables *tables : {&machine_pages, &lower_pages})
        for (const Access access : {Access::Fetch, Access::Load, Access::Store})
            if (Tlb &tlb = tlb_for(access); tlb.stamps_uses)
                table(*tables, access).uses = &tlb.uses;
    hart.mmu.itlb.on_unsettled = [this](Range page) {
        table(lower_pages, Access::Fetch).forget(page);
    };
    hart.mmu.dtlb.on_unsettled = [this](Range page) {
        table(lower_pages, Access::Load).forget(page);
        table(lower_pages, Access::Store).forget(page);
    };
    hart.on_retagged = [this](Range line, bool page_was_uniform) {
        for (PageTables *tables : {&machine_pages, &lower_pages}) {
            for (SettledPages &pages : *tables) {
                pages.forget_line();
                if (page_was_uniform)
                    pages.forget_frame(line.base);
            }
        }
    };
}

void PageLookup::follow_context() {
    frame.fp_accessible = hart.core.fp_state_dirty() && hart.core.has_extension('D');
    if (protection_version != hart.protection_version) {
        protection_version = hart.protection_version;
        clear(lower_pages);
        if (hart.protection.binds_machine_mode())
            clear(machine_pages);
        if (hart.protection.has_tweaks()) // whose overrides reach machine mode, but not its fetches
            for (const Access access : {Access::Load, Access::Store})
                table(machine_pages, access).clear();
    }
    if (context_version == hart.context_version)
        return;
    context_version = hart.context_version;
    translatable = hart.core.has_extension('M') && hart.core.has_extension('C');

    const auto pages_for = [this](const Context &context) {
        return context.privilege == Privilege::Machine ? &machine_pages : &lower_pages;
    };
    fetch_pages = pages_for(hart.fetch_context);
    frame.data_pages = pages_for(hart.data_context);
    // Whenever fetches are below machine mode, so are loads and stores, in the same context.
    if (frame.data_pages == &lower_pages && lower_context != hart.data_context) {
        lower_context = hart.data_context;
        clear(lower_pages);
    }
}

u64 PageLookup::look_up(PageTables &tables, const Context &context, Range bytes, Access access) {
    SettledPages &pages = table(tables, access);
    if (const u64 physical = pages.find_in_line(bytes.base))
        return physical;
    Translation result = hart.mmu.translate(context, bytes, access);
    const bool in_ram = result.fault == Fault::None && hart.ram.range.holds(result.address);
    // Initialising a line may take away the very code that is running.
    if (in_ram && hart.protection.retags(access) &&
        code.holds_code(Range::around(result.address, page_shift)))
        return 0;
    result = hart.protection.authenticate(result, context.privilege, bytes, access);
    if (result.fault != Fault::None)
        trap = Trap::of(result, context, access, bytes.base);
    const bool usable = result.whole_page || (result.whole_line && access != Access::Fetch);
    if (!usable || !in_ram || !hart.may_skip_witness(context, access, result.address))
        return 0;
    if (access != Access::Fetch && !settles_data_page(context))
        return result.address;
    if (result.whole_page)
        pages.add(bytes.base, result.address,
                  context.paged() ? tlb_for(access).latest_stamp : &no_stamp);
    else if (!context.paged() || !pages.uses)
        pages.add_line(bytes.base, result.address, hart.l1d.line_shift);
    return result.address;
}

// Only if no later access can start before the page's walk has ended.
bool PageLookup::settles_data_page(const Context &context) const {
    return !context.paged() || !(hart.mmu.dtlb.reports_every_hit() ||
                                 hart.timing->may_start_before(hart.mmu.latest_ready));
}

} // namespace teesim
