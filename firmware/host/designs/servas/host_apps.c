#include "host/designs/servas/host_apps.h"

#include "common/settings.h"
#include "host/builtin/kernel/switch.h"

extern const u8 host_app_code[], host_app_eenter[];

static struct host_app apps[MAX_ENCLAVES + 1] __attribute__((section(".bss.uncleared")));
static u64 slice;

/* Whose entries each hart's TLB may hold. A switch within one space keeps them. */
static struct {
    const struct host_app *app;
    u64 satp;
} loaded[MAX_HARTS];

void host_apps_init(void) {
    slice = host_ticks(settings.scheduler.tick) * settings.scheduler.slice;
    swap_init();
}

struct host_app *host_app_of(u64 id) { return &apps[id]; }

bool map_kernel(struct host_app *app, u64 space) {
    for (u64 at = KERNEL_START; at < KERNEL_END; at += MEGAPAGE_SIZE)
        if (!sv39_map_in(&app->tables, space, at, (struct mapping){at, MEGAPAGE_SIZE}, PROT_ALL,
                         false))
            return false;
    return true;
}

static void map_upper(struct host_app *app, u64 page, u64 frame, u64 type, u64 protection) {
    struct mapping to = {frame | type << FRAME_TYPE_SHIFT, PAGE_SIZE};
    sv39_map(&app->tables, page, to, protection, true);
}

void host_app_add(u64 id, struct host_program program) {
    struct host_app *app = host_app_of(id);
    u64 pinned = monitor_call(SERVAS_LOCATE, id).value;
    u64 shared = shared_code_of(program.runtime, program.runtime_size);
    u64 shared_size = ((const struct image_header *)program.runtime)->shared_size;
    *app = (struct host_app){.id = id};
    sv39_init(&app->tables, pinned + RUNTIME_SIZE, pinned + settings.memory.pinned);
    for (u64 at = 0; at < shared_size; at += PAGE_SIZE)
        map_upper(app, RUNTIME_BASE + at, shared + at, RVAS_SHARED_CODE, PROT_READ | PROT_EXEC);
    for (u64 at = shared_size; at < RUNTIME_SIZE; at += PAGE_SIZE)
        map_upper(app, RUNTIME_BASE + at, pinned + at, RVAS_ENCLAVE, PROT_ALL);
    map_upper(app, HOST_APP_PAGE, (u64)host_app_code, RVAS_NORMAL, PROT_EXEC);
    map_kernel(app, 0);
    for (u64 hart = 0; hart < MAX_HARTS; hart++) /* an earlier enclave may have had this id */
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

void fence_host_app(const struct host_app *app) {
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
    csr_write(scounteren, ALL_COUNTERS);
    for (u64 until = csr_read(time) + slice; csr_read(time) < until;) {
        struct sbi_result stop = call_eenter(app, hart, thread);
        union servas_request request = {stop.value};
        if (stop.error < 0 || request.stop != STOP_ASKING)
            return stop.error ? STOP_EXITED : stop.value;
        while (__atomic_exchange_n(&app->locked, 1, __ATOMIC_ACQUIRE)) {
        }
        app->threads[thread].answer = serve_request(app, thread, request, stop.error);
        __atomic_store_n(&app->locked, 0, __ATOMIC_RELEASE);
    }
    return STOP_PAUSED;
}
