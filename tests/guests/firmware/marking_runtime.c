/* Finds its memory and registers clean, leaves its mark on them, and sees it survive switches. */
#include "runtime/ports/port.h"
#include "state.h"

_Noreturn void port_start(u64 id) {
    CHECK(state_is(0));
    volatile u64 *chunk = (u64 *)monitor_call(CALL_ALLOCATE).value;
    CHECK(chunk[100] == 0);
    chunk[100] = id;
    set_state(2);
    monitor_call(CALL_PAUSE);
    CHECK(state_is(2));
    for (u64 until = port_time() + 300; port_time() < until;) { /* long enough to be preempted */
    }
    CHECK(state_is(2));
    for (;;)
        monitor_call(CALL_EXIT, 0);
}
