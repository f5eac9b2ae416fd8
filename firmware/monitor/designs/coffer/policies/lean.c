/* Makes each fault cheaper. Where the TLB keeps verdicts, it has the regions that missed last, and
 * loading them into PMP as well is wasted work. So this loads only the region that missed. If one
 * comes back so soon that the TLB cannot be keeping them, it is mru for a while. */
#include "monitor/core/plugin.h"
#include "monitor/core/pmp.h"
#include "monitor/designs/coffer/policy.h"

SETTING(patience, 1000, 1, 1000000, "For how many faults lean loads all that fits, once it has to");

/* Time is counted in misses. */
struct history {
    u64 now, lean_from;
    bool missed_code;
};

static void promote(struct miss miss) {
    struct history *history = lpmp_enclave_state(miss.enclave);
    u64 *missed_at = lpmp_region_state(miss.region), now = ++history->now;
    if (now - *missed_at < pmp_entries)
        history->lean_from = now + patience;
    *missed_at = now;
    history->missed_code = miss.list == lpmp_code_list(miss.enclave);
    move_to_front(miss.list, miss.region);
}

static struct lpmp_quota quota(struct enclave *enclave) {
    const struct history *history = lpmp_enclave_state(enclave);
    if (history->now <= history->lean_from)
        return lpmp_usual_quota();
    return (struct lpmp_quota){.code = history->missed_code, .data = !history->missed_code};
}

const struct policy policy = {
    .miss = promote,
    .quota = quota,
    .region_state_size = sizeof(u64),
    .enclave_state_size = sizeof(struct history),
};
