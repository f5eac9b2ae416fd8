#include "sim/spike/engines/fast/page_lookup.h"

namespace teesim {

namespace {

u64 *uses_of(Tlb &tlb) { return tlb.stamps_uses ? &tlb.uses : nullptr; }

} // namespace

PageLookup::Tables::Tables(Mmu &mmu)
    : slots(u64{2} * SettledPages::slot_count), data(&slots[0], uses_of(mmu.dtlb)),
      code(&slots[SettledPages::slot_count], uses_of(mmu.itlb)) {}

void PageLookup::Tables::clear() {
    data.clear();
    code.clear();
}

PageLookup::PageLookup(Hart &hart, Frame &frame, const CodeCache &code)
    : hart(hart), frame(frame), code(code), machine(hart.mmu) {
    follow_tlb<&Tables::code>(hart.mmu.itlb);
    follow_tlb<&Tables::data>(hart.mmu.dtlb);
    hart.on_retagged = [this](Range line, bool page_was_uniform) {
        const auto forget = [&](Tables &tables) {
            for (SettledPages *pages : {&tables.data, &tables.code}) {
                pages->forget_lines();
                if (page_was_uniform)
                    pages->forget_frame(line.base + this->hart.ram.host_offset());
            }
        };
        forget(machine);
        for (const auto &tables : lower)
            forget(*tables);
    };
}

template <SettledPages PageLookup::Tables::*side> void PageLookup::follow_tlb(Tlb &tlb) {
    tlb.on_unsettled = [this](Range page) {
        for (const auto &tables : lower)
            (*tables.*side).forget(page);
    };
    tlb.on_aged = [this] {
        for (const auto &tables : lower)
            (*tables.*side).age();
    };
}

void PageLookup::follow_protection() {
    protection_version = hart.protection_version;
    for (const auto &tables : lower)
        tables->clear();
    if (hart.protection.binds_machine_mode())
        machine.clear();
    if (hart.protection.has_tweaks()) // whose overrides reach machine mode, but not its fetches
        machine.data.clear();
}

void PageLookup::change_tables() {
    context_version = hart.context_version;
    translatable = hart.core.has_extension('M') && hart.core.has_extension('C');
    // Whenever fetches are below machine mode, so are loads and stores.
    const bool in_machine_mode = hart.data_context.privilege == Privilege::Machine;
    current = in_machine_mode ? &machine : &tables_for_lower_context();
    current->entered = context_version;
    frame.pages = current->data.slots;
}

PageLookup::Tables &PageLookup::tables_for_lower_context() {
    for (const auto &tables : lower)
        if (tables->data_context == hart.data_context &&
            tables->fetch_context == hart.fetch_context)
            return *tables;
    if (lower.size() < most_contexts)
        lower.push_back(std::make_unique<Tables>(hart.mmu));
    Tables &oldest = **std::ranges::min_element(lower, {}, &Tables::entered);
    oldest.clear();
    oldest.fetch_context = hart.fetch_context;
    oldest.data_context = hart.data_context;
    return oldest;
}

u64 PageLookup::look_up(SettledPages &pages, const Context &context, Range bytes, Access access) {
    const bool store = access == Access::Store;
    Tlb &tlb = access == Access::Fetch ? hart.mmu.itlb : hart.mmu.dtlb;
    if (const u64 physical = renew(pages, tlb, bytes.base, store))
        return physical;
    if (const u64 host = pages.find_in_line(bytes.base, store))
        return host - hart.ram.host_offset();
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
    const u64 host = result.address + hart.ram.host_offset();
    if (result.whole_page)
        pages.add(bytes.base, store, host, context.paged() ? tlb.latest_stamp : &no_stamp);
    else if (!context.paged() || !pages.uses)
        pages.add_line(bytes.base, store, host, hart.l1d.line_shift);
    return result.address;
}

// Only if no later access can start before the page's walk has ended.
bool PageLookup::settles_data_page(const Context &context) const {
    return !context.paged() || !(hart.mmu.dtlb.reports_every_hit() ||
                                 hart.timing->may_start_before(hart.mmu.latest_ready));
}

} // namespace teesim
