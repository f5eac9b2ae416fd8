/* Which signals the current thread blocks. */
#include "runtime/loading/modules.h"
#include "runtime/threads/threads.h"

void block_signals(u64 mask) {
    u64 changed = (current->blocked_signals ^ mask) & ~UNBLOCKABLE;
    current->blocked_signals ^= changed;
    if (current->process->pending_signals & changed)
        hooks.hand_out_signals(changed);
}

static void begin_mask_for_call(u64 mask) {
    if (!current->masks_for_call)
        current->blocked_before = current->blocked_signals;
    current->masks_for_call = true;
    block_signals(mask);
}

long mask_for_call(u64 address) {
    u64 mask;
    if (address) {
        TRY(copy_in(&mask, address, sizeof mask));
        begin_mask_for_call(mask);
    }
    return 0;
}

void mask_all_for_call(void) { begin_mask_for_call(~0UL); }

void end_mask_for_call(void) {
    if (current->masks_for_call)
        block_signals(current->blocked_before);
    current->masks_for_call = false;
}
