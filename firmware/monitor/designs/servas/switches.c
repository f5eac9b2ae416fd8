/* eenter, eexit and interruption. Beyond the core's switch of registers, they switch the ranges. */
#include "monitor/core/calls/calls.h"
#include "monitor/core/lifecycle/threads.h"
#include "monitor/core/support/harts.h"
#include "monitor/core/support/log.h"
#include "monitor/designs/servas/servas.h"

#define USER(field) (RVAS_USER_RANGE + (field))
#define SUPERVISOR_SIZE (RVAS_SUPERVISOR_RANGE + RVAS_SIZE)
#define MACHINE_SIZE (RVAS_MACHINE_RANGE + RVAS_SIZE)

COUNTER(requests, "servas.requests");
COUNTER(chunks, "memory.chunks");

/* The host's, while an enclave runs. */
static struct host_ranges {
    struct user_range range;
    u64 supervisor_size;
    bool parked, shares_tables;
} __attribute__((aligned(64))) hosts[MAX_HARTS];

static struct user_range swap_user_range(const struct user_range *next) {
    return (struct user_range){
        csr_swap(USER(RVAS_BASE), next->base),
        csr_swap(USER(RVAS_SIZE), next->size),
        {csr_swap(USER(RVAS_SID0), next->secret[0]), csr_swap(USER(RVAS_SID1), next->secret[1])}};
}

static void pass_answer(struct frame *asker, u64 value) {
    bool is_chunk = asker->a[6] == CALL_ALLOCATE;
    chunks.value += is_chunk && value;
    answer(asker, is_chunk ? unless_zero(value) : (struct sbi_result){SBI_OK, value});
}

/* A range that the host had left set would let it choose the tweak of the enclave's pages. */
void enter(struct enclave *enclave) {
    struct hart *hart = this_hart();
    struct host_ranges *host = &hosts[hart->id];
    if (host->parked)
        return;
    struct stopped *stopped = stopped_of(hart->thread);
    u64 satp = hart->frame.a[3] ?: context_satp();
    *host = (struct host_ranges){swap_user_range(&stopped->range), csr_swap(SUPERVISOR_SIZE, 0),
                                 true, satp == context_satp()};
    load_identity(enclave);
    csr_write(MACHINE_SIZE, instance_of(enclave)->range.size);
    *context_saved_satp(&hart->thread->context) = satp;
    if (stopped->listens)
        pass_answer(&hart->thread->context.frame, hart->frame.a[2]);
    stopped->listens = false;
}

void leave(void) {
    struct host_ranges *host = &hosts[this_hart()->id];
    if (!host->parked)
        return;
    csr_write(MACHINE_SIZE, 0);
    csr_write(SUPERVISOR_SIZE, host->supervisor_size);
    stopped_of(this_hart()->thread)->range = swap_user_range(&host->range);
    host->parked = false;
}

bool keeps_tlb(struct enclave *, bool) { return hosts[this_hart()->id].shares_tables; }

void ask_host(union servas_request request, u64 number, bool listens) {
    struct frame *frame = &this_hart()->frame;
    monitor_lock();
    requests.value++;
    stopped_of(this_hart()->thread)->listens = listens;
    thread_stop(STOP_ASKING);
    if (frame->a[1] == STOP_ASKING) {
        request.stop = STOP_ASKING;
        frame->a[0] = number << 1 >> 1;
        frame->a[1] = request.word;
    }
    monitor_unlock();
}
