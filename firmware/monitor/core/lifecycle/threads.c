#include "monitor/core/lifecycle/threads.h"

#include "common/settings.h"
#include "monitor/core/design.h"
#include "monitor/core/lifecycle/timers.h"
#include "monitor/core/support/harts.h"
#include "monitor/core/support/log.h"
#include "teesim/marks.h"

#define MAX_STARTED_THREADS (2 * MAX_ENCLAVES) /* beyond each enclave's first */

COUNTER(entries, "scheduler.entries");
COUNTER(started, "enclaves.threads_started");

static struct thread slots[MAX_STARTED_THREADS] __attribute__((section(".bss.uncleared")));
static u64 slots_used;
static struct link free_slots, ready;
static u64 in_enclaves, host_interrupts; /* a bit for each hart */

void threads_init(void) {
    list_init(&free_slots);
    list_init(&ready);
}

static struct thread *take_first(struct link *list) {
    if (list_is_empty(list))
        return NULL;
    struct thread *thread = member_of(list->next, struct thread, queued);
    list_remove(&thread->queued);
    return thread;
}

static void add_thread(struct enclave *enclave, struct thread *thread, u64 pc, u64 satp) {
    *thread = (struct thread){
        .enclave = enclave, .number = enclave->thread_count, .hart = NO_HART, .timer = NEVER};
    list_init(&thread->queued);
    context_init(&thread->context, enclave->user_mode ? DOMAIN_USER : DOMAIN_SUPERVISOR, pc, satp);
    __atomic_store_n(&enclave->threads[enclave->thread_count++], thread, __ATOMIC_RELEASE);
}

void threads_begin(struct enclave *enclave, u64 pc, u64 satp) {
    add_thread(enclave, &enclave->first_thread, pc, satp);
}

/* A hart that is running an enclave is not disturbed, and hears of it when that stops. */
void host_interrupt(void) {
    u64 online = harts_online();
    u64 news = online & ~__atomic_fetch_or(&host_interrupts, online, __ATOMIC_ACQ_REL);
    harts_notify(news & ~in_enclaves);
}

static void announce(struct thread *thread) {
    if (list_is_empty(&thread->queued)) {
        list_append(&ready, &thread->queued);
        host_interrupt();
    }
}

struct thread *thread_next_ready(void) { return take_first(&ready); }

static struct thread *take_slot(void) {
    return take_first(&free_slots) ?: slots_used < COUNT_OF(slots) ? &slots[slots_used++] : NULL;
}

struct thread *thread_start(u64 pc, u64 argument) {
    struct hart *hart = this_hart();
    if (hart->enclave->thread_count == settings.harts)
        return NULL;
    struct thread *thread =
        design.metadata ? design.metadata->take_thread(hart->enclave) : take_slot();
    if (!thread)
        return NULL;
    add_thread(hart->enclave, thread, pc, context_satp());
    thread->context.frame.a[0] = argument;
    thread->space = hart->thread->space;
    started.value++;
    announce(thread);
    return thread;
}

void threads_end(struct enclave *enclave) {
    harts_notify(enclave->harts);
    each_thread(thread, enclave) {
        if (thread->state == THREAD_WAITING)
            announce(thread);
    }
}

void threads_free(struct enclave *enclave) {
    each_thread(thread, enclave) {
        list_remove(&thread->queued);
        if (thread->number && !design.metadata)
            list_append(&free_slots, &thread->queued);
    }
}

void thread_interrupt(struct thread *thread) {
    bool already = __atomic_exchange_n(&thread->interrupted, true, __ATOMIC_ACQ_REL);
    if (!already && thread->state == THREAD_RUNNING)
        harts_notify(1UL << thread->hart);
    else if (!already && thread->state == THREAD_WAITING)
        announce(thread);
}

static bool take_interrupt(struct thread *thread) {
    return __atomic_load_n(&thread->interrupted, __ATOMIC_RELAXED) &&
           __atomic_exchange_n(&thread->interrupted, false, __ATOMIC_ACQ_REL);
}

static void fence_at_switch(struct enclave *enclave, bool entering) {
    if (!design.keeps_tlb || !design.keeps_tlb(enclave, entering))
        fence_all_pages();
}

void thread_enter(struct thread *thread) {
    struct hart *hart = this_hart();
    struct enclave *enclave = thread->enclave;
    mark_domain(enclave->id);
    entries.value++;
    list_remove(&thread->queued);
    enclave->state = ENCLAVE_RUNNING;
    enclave->harts |= 1U << hart->id;
    in_enclaves |= 1UL << hart->id;
    hart->enclave = enclave;
    hart->thread = thread;
    if (thread->hart != hart->id) {
        thread->hart = hart->id;
        fence_code();
    }
    timers_enter();
    if (thread->state == THREAD_WAITING)
        take_interrupt(thread);
    thread->state = THREAD_RUNNING;
    thread->in_runtime = false;
    design.enter(enclave);
    context_switch(&hart->host, &thread->context);
    fence_at_switch(enclave, true);
}

bool host_is_called(void) {
    return __atomic_load_n(&host_interrupts, __ATOMIC_RELAXED) & 1UL << this_hart()->id;
}

static void deliver_to_host(void) {
    u64 self = 1UL << this_hart()->id;
    if (host_is_called()) {
        __atomic_fetch_and(&host_interrupts, ~self, __ATOMIC_ACQ_REL);
        context_interrupt();
    }
}

void thread_stop(enum stop stop) {
    struct hart *hart = this_hart();
    struct thread *thread = hart->thread;
    struct enclave *enclave = hart->enclave;
    if (enclave->state == ENCLAVE_EXITED)
        stop = STOP_EXITED;
    thread->state = stop == STOP_WAITING ? THREAD_WAITING : THREAD_PAUSED;
    enclave->harts &= ~(1U << hart->id);
    in_enclaves &= ~(1UL << hart->id);
    design.leave();
    context_switch(&thread->context, &hart->host);
    fence_at_switch(enclave, false);
    hart->enclave = NULL;
    hart->thread = NULL;
    hart->frame.a[1] = stop;
    if (stop == STOP_WAITING)
        hart->frame.a[1] |= min(thread->timer, NEVER >> STOP_BITS) << STOP_BITS;
    timers_leave(thread);
    deliver_to_host();
    mark_domain(MARK_HOST);
}

void thread_wait(void) {
    bool raised = context_clear_interrupt();
    if (!take_interrupt(this_hart()->thread) && !raised)
        thread_stop(STOP_WAITING);
}

void threads_fence(void) {
    struct enclave *enclave = this_hart()->enclave;
    each_thread(thread, enclave) {
        if (thread->state != THREAD_RUNNING)
            thread->hart = NO_HART;
    }
    harts_request(enclave->harts, REQUEST_TLB | REQUEST_CODE | REQUEST_FOR_ENCLAVE);
}

void deliver_pending(void) {
    struct hart *hart = this_hart();
    if (!hart->thread) {
        deliver_to_host();
    } else if (__atomic_load_n(&hart->enclave->state, __ATOMIC_RELAXED) == ENCLAVE_EXITED) {
        monitor_lock();
        thread_stop(STOP_EXITED);
        monitor_unlock();
    } else if (!hart->enclave->user_mode) {
        if (take_interrupt(hart->thread))
            context_interrupt();
    } else if (hart->thread->upcall.frame && !in_upper_half(hart->frame.pc) &&
               take_interrupt(hart->thread)) {
        if (design_hosting()->interrupt)
            design_hosting()->interrupt(hart);
        else
            design_hosting()->trap((struct fault){CAUSE_INTERRUPT, 0});
    }
}

void monitor_ipi(void) {
    REACH_METADATA(true);
    ipi_clear();
    harts_serve();
    deliver_pending();
}
