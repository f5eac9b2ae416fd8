/* eenter, eexit and interruption. Beyond the core's switch of registers, they switch the ranges. */
#include "monitor/core/lifecycle/threads.h"
#include "monitor/core/support/harts.h"
#include "monitor/core/support/log.h"
#include "monitor/designs/servas/servas.h"

#define USER(field) (RVAS_USER_RANGE + (field))
#define SUPERVISOR_SIZE (RVAS_SUPERVISOR_RANGE + RVAS_SIZE)
#define MACHINE_SIZE (RVAS_MACHINE_RANGE + RVAS_SIZE)

COUNTER(requests, "servas.requests");

/* A bit for each thread that waits for the host's answer. */
static u32 listening[MAX_ENCLAVES + 1] __attribute__((section(".bss.uncleared")));

/* The host's, while an enclave runs. */
static struct host_ranges {
    struct user_range range;
    u64 supervisor_size;
    bool parked;
} __attribute__((aligned(64))) hosts[MAX_HARTS];

void switches_begin(const struct enclave *enclave) { listening[enclave->id] = 0; }

static struct user_range swap_user_range(const struct user_range *next) {
    return (struct user_range){
        csr_swap(USER(RVAS_BASE), next->base),
        csr_swap(USER(RVAS_SIZE), next->size),
        {csr_swap(USER(RVAS_SID0), next->secret[0]), csr_swap(USER(RVAS_SID1), next->secret[1])}};
}

/* A range that the host had left set would let it choose the tweak of the enclave's pages. */
void enter(struct enclave *enclave) {
    struct hart *hart = this_hart();
    struct host_ranges *host = &hosts[hart->id];
    if (host->parked)
        return;
    struct user_range own = saved_range();
    *host = (struct host_ranges){swap_user_range(&own), csr_swap(SUPERVISOR_SIZE, 0), true};
    load_identity(enclave);
    csr_write(MACHINE_SIZE, RANGE_END - RUNTIME_BASE);
    *context_saved_satp(&hart->thread->context) = context_satp();
}

bool load_registers(void) {
    struct hart *hart = this_hart();
    u32 *listeners = &listening[hart->enclave->id], self = 1U << hart->thread->number;
    if (!restore_registers())
        return false;
    if (*listeners & self) {
        hart->frame.a[1] = hart->host.frame.a[2];
        *listeners &= ~self;
    }
    return true;
}

void leave(void) {
    struct host_ranges *host = &hosts[this_hart()->id];
    if (!host->parked)
        return;
    csr_write(MACHINE_SIZE, 0);
    csr_write(SUPERVISOR_SIZE, host->supervisor_size);
    struct user_range own = swap_user_range(&host->range);
    save_range(&own);
    host->parked = false;
}

void ask_host(union servas_request request, u64 number, bool listens) {
    struct frame *frame = &this_hart()->frame;
    monitor_lock();
    requests.value++;
    listening[this_hart()->enclave->id] |= (u32)listens << this_hart()->thread->number;
    thread_stop(STOP_ASKING);
    if (frame->a[1] == STOP_ASKING) {
        request.stop = STOP_ASKING;
        frame->a[0] = number << 1 >> 1;
        frame->a[1] = request.word;
    }
    monitor_unlock();
}
