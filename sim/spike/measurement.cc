// The part of Machine that follows the firmware's marks, and starts and stops the recorders.
#include "sim/spike/machine.h"

namespace teesim {

void Machine::note_mark(Hart &hart, i32 kind) {
    const u64 *x = hart.core.x;
    latest_event = now();
    constexpr unsigned mark_length = 4;
    const Mark mark{kind, x[a0], x[a1], hart.in_monitor(), x[a2], hart.core.pc - mark_length};
    measurement.note_mark(mark, hart.id, hart.clock.now(), now());
    if (kind == MARK_PHASE) {
        hart.announce({Event::Phase, x[a0], x[a1]});
    } else if (mark.changes_domain()) {
        hart.enter_domain(x[a0]);
    } else if (kind == MARK_EXIT) {
        hart.exits.note_mark(x[a0], hart.clock.now());
    } else if (kind == MARK_HYPERVISOR && hart.in_monitor()) {
        for (HartSlot &slot : harts.slots)
            slot.hart.has_hypervisor = slot.hart.owners.host_is_guest = true;
    } else if (mark.changes_owner()) {
        if (accesses)
            accesses->note_owner({x[a0], x[a1]}, x[a2]);
        // Scrubbing touches every page, so the host would soon hold all that any enclave had owned.
        // A replay's RAM maps a file, whose pages would come back.
        if (x[a2] == MARK_NOBODY && !replay.wanted())
            ram.release_if_zero({x[a0], x[a1]});
    }
    if (hart.in_monitor())
        checker.note_mark(hart.id, mark);
}

void Machine::follow_measurement() {
    if (measurement.region.awaits_totals())
        latest_event = now();
    if (!measurement.follow(now()))
        return;
    for (const HartSlot &slot : harts.slots) {
        slot.hart.announce({Event::Domain, slot.hart.owners.domain});
        if (slot.hart.core.waiting)
            slot.hart.announce({Event::Sleep});
    }
}

} // namespace teesim
