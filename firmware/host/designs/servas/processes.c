#include "host/designs/servas/processes.h"

#include "common/settings.h"
#include "host/builtin/kernel/switch.h"

extern const u8 host_app_code[], host_app_eenter[];

/* Whose entries each hart's TLB may hold. A switch within one space keeps them. */
static struct {
    const struct host_app *app;
    u64 satp;
} loaded[MAX_HARTS];

bool os_map_own(struct host_app *app, u64 space) {
    for (u64 at = KERNEL_START; at < KERNEL_END; at += MEGAPAGE_SIZE)
        if (!sv39_map_in(&app->tables, space, at, (struct mapping){at, MEGAPAGE_SIZE}, PROT_ALL,
                         false))
            return false;
    /* The upper half is the same in all spaces. */
    return space || sv39_map(&app->tables, HOST_APP_PAGE,
                             (struct mapping){(u64)host_app_code, PAGE_SIZE}, PROT_EXEC, true);
}

void harts_forget(const struct host_app *app) {
    for (u64 hart = 0; hart < MAX_HARTS; hart++)
        if (loaded[hart].app == app)
            hart_leaves_host_app(hart);
}

void hart_leaves_host_app(u64 hart) { loaded[hart].satp = 0; }

u64 host_app_satp(const struct host_app *app, u64 hart, u64 space) {
    u64 satp = sv39_satp_of(&app->tables, space);
    if (loaded[hart].app != app || loaded[hart].satp != satp) {
        loaded[hart].app = app;
        loaded[hart].satp = satp;
        fence_all();
        fence_all_pages();
    }
    return satp;
}

void os_fence(const struct host_app *app) {
    u64 others = 0;
    fence_all();
    for (u64 hart = 0; hart < MAX_HARTS; hart++)
        others |= (u64)(loaded[hart].app == app) << hart;
    if (others & (others - 1)) /* one is this hart */
        sbi_call(SBI_FENCE, 1, (u64[5]){others});
}

/* Gives what eenter gave, or a pause if the process was interrupted before it got that far. */
static struct sbi_result call_eenter(struct host_app *app, u64 hart, u64 thread) {
    const u64 eenter = HOST_APP_PAGE + (u64)host_app_eenter % PAGE_SIZE;
    union servas_request cycles = {.stop = STOP_ASKING, .wish = ASK_CYCLES};
    struct user_context process;
    struct frame *frame = &process.frame;
    *frame = (struct frame){.pc = eenter,
                            .a = {app->id, thread, app->threads[thread].answer,
                                  [6] = app->entered ? CALL_RESUME : CALL_ENTER, SBI_ENCLAVE},
                            .s0_to_s1 = {app->id, thread},
                            .s2_to_s11 = {CALL_RESUME, cycles.word}};
    bool entered = __atomic_exchange_n(&app->entered, true, __ATOMIC_RELAXED);
    u64 satp = csr_swap(satp, host_app_satp(app, hart, app->threads[thread].space));
    csr_clear(sstatus, STATUS_SPP);
    run_in_user_mode(frame);
    csr_write(satp, satp);
    if ((long)csr_read(scause) >= 0 && csr_read(scause) != CAUSE_USER_ECALL)
        return (struct sbi_result){SBI_FAILED, 0};
    if (frame->pc != eenter)
        return (struct sbi_result){(long)frame->a[0], frame->a[1]};
    if (!entered && frame->a[6] == CALL_ENTER)
        app->entered = false;
    app->threads[thread].answer = frame->a[2];
    return (struct sbi_result){SBI_OK, STOP_PAUSED};
}

/* The monitor counts a slice from each entry, so it would never end that of an enclave that asks
 * often. */
u64 host_app_run(struct host_app *app, u64 hart, u64 thread) {
    u64 slice = host_ticks(settings.scheduler.tick) * settings.scheduler.slice;
    csr_write(scounteren, ALL_COUNTERS);
    for (u64 until = csr_read(time) + slice; csr_read(time) < until;) {
        struct sbi_result stop = call_eenter(app, hart, thread);
        if (!host_app_serve(app, thread, stop))
            return stop.error ? STOP_EXITED : stop.value;
    }
    return STOP_PAUSED;
}
