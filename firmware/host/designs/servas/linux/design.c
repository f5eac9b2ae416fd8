/* Under Linux the launcher is the host application, and each of its threads enters an enclave's.
 *
 * The library OS lives in the upper half and has several address spaces, and Linux gives a process
 * neither. So the launcher keeps page tables for it, and names them at each eenter. */
#include <sched.h>

#include "host/linux/design.h"

#include "common/settings.h"
#include "host/designs/servas/apps.h"

static u32 threads_seen[MAX_ENCLAVES + 1];

struct sbi_result os_call(u64 function, const u64 arguments[5]) {
    return call_with(function, arguments);
}

void os_lock(u32 *locked) {
    while (__atomic_exchange_n(locked, 1, __ATOMIC_ACQUIRE))
        sched_yield();
}

void os_fail(const char *message) {
    log_failure("%s", message);
    finish();
}

bool os_map_own(struct host_app *, u64) { return true; }

/* An eenter with other page tables empties the TLB, so only threads that are running matter. */
void os_fence(const struct host_app *app) {
    fence_all();
    if (__atomic_load_n(&threads_seen[app->id], __ATOMIC_RELAXED) > 1)
        call(SERVAS_FENCE, app->id);
}

/* For sv39.c. */
void fence_all_pages(void) {}
void fence_page(u64) {}
void zero_pages(u64 address, u64 size) { memset((void *)address, 0, size); }

struct sbi_result design_create(u64 turn) {
    struct program its = program_for("table", turn);
    return host_app_create(its.runtime, its.runtime_size, its.input, its.input_size);
}

struct sbi_result design_resume(u64 enclave, u64 thread, bool is_first) {
    struct host_app *app = host_app_of(enclave);
    __atomic_fetch_or(&threads_seen[enclave], 1U << thread, __ATOMIC_SEQ_CST);
    for (u64 function = is_first ? CALL_ENTER : CALL_RESUME;; function = CALL_RESUME) {
        u64 satp = sv39_satp_of(&app->tables, app->threads[thread].space);
        struct sbi_result stop = call(function, enclave, thread, app->threads[thread].answer, satp);
        if (!host_app_serve(app, thread, stop))
            return stop;
    }
}

void design_give_buffer(u64 enclave, u64 address, u64 size) {
    host_app_of(enclave)->buffer = address;
    host_app_of(enclave)->buffer_size = size;
}

void design_destroy(u64 enclave) { host_app_destroy(enclave); }
