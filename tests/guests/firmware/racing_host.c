/* Every hart creates, runs and destroys enclaves while it fences all the others. Before that, hart
 * 0 checks that a change of protection or of a page table has reached hart 1 when its call returns.
 * Each check that fails is logged, and then "checked". */
#include "common/layout.h"
#include "common/paging/sv39.h"
#include "common/settings.h"
#include "host/host.h"
#include "state.h"

#define WINDOW 0x40000000UL /* a gigapage that hart 0 maps and unmaps */
#define EVERY_HART ((u64[5]){0, -1UL})

static u64 root[512] __attribute__((aligned(PAGE_SIZE)));
static u64 question, answer, finished;

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)

static u64 gigapage(u64 frame) { return frame >> 2 | PTE_ACCESSED_DIRTY | PTE_LEAF | PTE_VALID; }

static _Noreturn void race(u64 hart) {
    (void)hart;
    for (int round = 0; round < 3; round++) {
        struct sbi_result created = host_create(0);
        CHECK(!created.error);
        CHECK(!sbi_call(SBI_FENCE, 1, EVERY_HART).error);
        CHECK(monitor_call(CALL_ENTER, created.value).value == STOP_EXITED);
        CHECK(!sbi_call(SBI_FENCE, 0, EVERY_HART).error);
        CHECK(!monitor_call(CALL_DESTROY, created.value).error);
    }
    if (__atomic_add_fetch(&finished, 1, __ATOMIC_ACQ_REL) == settings.harts) {
        SAY(RECORD_STDOUT, "checked");
        host_finish();
    }
    for (;;)
        wait_for_interrupt();
}

/* Hart 1 tries each address that it is asked about, through its TLB, until it is asked about 1. */
static void answer_questions(u64 hart) {
    csr_write(satp, SATP_SV39 | (u64)root / PAGE_SIZE);
    for (u64 address; (address = LOAD(question)) != 1;) {
        if (address) {
            STORE(answer, can_read(address));
            STORE(question, 0);
        }
    }
    race(hart);
}

static bool other_can_read(u64 address) {
    STORE(question, address);
    while (LOAD(question)) {
    }
    return LOAD(answer);
}

static void changes_reach_the_other_hart(void) {
    CHECK(other_can_read(WINDOW + HOST_BASE - MONITOR_BASE));
    CHECK(!other_can_read(WINDOW)); /* the monitor */
    root[1] = 0;
    CHECK(other_can_read(WINDOW + HOST_BASE - MONITOR_BASE)); /* stale, until it is shot down */
    CHECK(!sbi_call(SBI_FENCE, 1, (u64[5]){1, 1}).error);
    CHECK(!other_can_read(WINDOW + HOST_BASE - MONITOR_BASE));

    bool pool_was_open = other_can_read(POOL_BASE);
    u64 enclave = host_create(0).value;
    CHECK(!other_can_read(POOL_BASE));
    CHECK(!monitor_call(CALL_DESTROY, enclave).error);
    CHECK(other_can_read(POOL_BASE) == pool_was_open);
}

/* Once creation is refused and all are destroyed, the other hart sees what it saw before. */
static void refusals_leave_nothing_behind(void) {
    bool was_open[8];
    for (u64 eighth = 0; eighth < 8; eighth++)
        was_open[eighth] = other_can_read(POOL_BASE + eighth * settings.memory.pool / 8);
    u64 created = 0;
    while (!host_create(0).error)
        created++;
    for (int attempt = 0; attempt < 100; attempt++)
        CHECK(host_create(0).error);
    while (created)
        CHECK(!monitor_call(CALL_DESTROY, created--).error);
    for (u64 eighth = 0; eighth < 8; eighth++)
        CHECK(other_can_read(POOL_BASE + eighth * settings.memory.pool / 8) == was_open[eighth]);
}

void host_main(u64 hart, u64 device_tree) {
    host_init(device_tree);
    root[1] = root[2] = gigapage(MONITOR_BASE);
    root[4] = gigapage(POOL_BASE);
    CHECK(sbi_call(SBI_IPI, 0, (u64[5]){2}).error); /* it is not up yet */
    CHECK(sbi_call(SBI_HARTS, 0, (u64[5]){1, MONITOR_BASE}).error);
    CHECK(host_start_hart(settings.harts, race) == SBI_INVALID_PARAMETER);
    CHECK(host_start_hart(1, answer_questions) == SBI_OK);
    CHECK(host_start_hart(1, race) == SBI_ALREADY_AVAILABLE);
    changes_reach_the_other_hart();
    refusals_leave_nothing_behind();
    STORE(question, 1);
    for (u64 other = 2; other < settings.harts; other++)
        host_start_hart(other, race);
    race(hart);
}

void host_trap(void) {
    SAY(RECORD_FAILURE, "the host trapped");
    host_finish();
}
