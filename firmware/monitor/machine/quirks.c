/* What machine mode makes up for, with TIME_TRAPS and with PHYSICAL_TVAL. */
#include "common/access.h"
#include "monitor/machine/machine.h"
#include "monitor/machine/unprivileged.h"

void serve_illegal(struct fault fault) {
    struct frame *frame = &this_hart()->frame;
    if (reads_time(fault.address)) {
        u64 destination = fault.address >> 7 & 31;
        if (destination)
            ((u64 *)frame)[destination] = timer_now();
        frame->pc += 4;
    } else if (design_hosting()->host_traps >> fault.cause & 1 || !delegate(fault)) {
        dispatch(fault);
    }
}

/* It has the same offset in its page as the physical one, and lies within 2 KiB of the base
 * register. */
u64 virtual_address(const u64 registers[32], u64 pc, u64 physical) {
    struct unprivileged bits = fetch_unprivileged(pc, 1);
    if (!bits.trapped)
        bits = fetch_unprivileged(pc, is_compressed(bits.value) ? 2 : 3);
    if (bits.trapped)
        return physical;
    u64 number = base_register(bits.value), base = number ? registers[number] : 0;
    return base + ((long)((physical - base) << 52) >> 52);
}
