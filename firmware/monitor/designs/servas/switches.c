/* eenter, eexit and interruption. Beyond the core's switch of registers, they switch the ranges. */
#include "monitor/core/harts.h"
#include "monitor/core/log.h"
#include "monitor/core/threads.h"
#include "monitor/designs/servas/servas.h"

#define USER(field) (RVAS_USER_RANGE + (field))
#define SUPERVISOR_SIZE (RVAS_SUPERVISOR_RANGE + RVAS_SIZE)
#define MACHINE_SIZE (RVAS_MACHINE_RANGE + RVAS_SIZE)

COUNTER(requests, "servas.requests");

struct user_range {
    u64 base, size, secret[2];
};

static struct own_part {
    struct user_range range;
    bool listens;
} threads[MAX_ENCLAVES + 1][MAX_HARTS] __attribute__((section(".bss.uncleared")));

/* The host's, while an enclave runs. */
static struct host_ranges {
    struct user_range range;
    u64 supervisor_size;
    bool parked;
} __attribute__((aligned(64))) hosts[MAX_HARTS];

static u64 most_threads;

void switches_init(void) { most_threads = setting("harts"); }

void switches_begin(const struct enclave *enclave) {
    memset(threads[enclave->id], 0, most_threads * sizeof **threads);
}

static struct own_part *running(void) {
    return &threads[this_hart()->enclave->id][this_hart()->thread->number];
}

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
    *host = (struct host_ranges){swap_user_range(&running()->range), csr_swap(SUPERVISOR_SIZE, 0),
                                 true};
    load_identity(enclave);
    csr_write(MACHINE_SIZE, RANGE_END - RUNTIME_BASE);

    struct context *context = &hart->thread->context;
    *context_saved_satp(context) = context_satp();
    if (running()->listens)
        context->frame.a[1] = hart->frame.a[2];
    running()->listens = false;
}

void leave(void) {
    struct host_ranges *host = &hosts[this_hart()->id];
    if (!host->parked)
        return;
    csr_write(MACHINE_SIZE, 0);
    csr_write(SUPERVISOR_SIZE, host->supervisor_size);
    running()->range = swap_user_range(&host->range);
    host->parked = false;
}

void ask_host(union servas_request request, u64 number, bool listens) {
    struct frame *frame = &this_hart()->frame;
    monitor_lock();
    requests.value++;
    running()->listens = listens;
    thread_stop(STOP_ASKING);
    if (frame->a[1] == STOP_ASKING) {
        request.stop = STOP_ASKING;
        frame->a[0] = number << 1 >> 1;
        frame->a[1] = request.word;
    }
    monitor_unlock();
}
