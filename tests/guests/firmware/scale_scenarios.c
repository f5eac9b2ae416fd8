/* Many enclaves at once. */
#include "common/settings.h"
#include "scenario_host.h"

/* For a host whose view is loaded on demand. Regions and gaps alternate, and the host's tables lie
 * in three gaps. */
void scenario_host_paging(void) {
    const u64 region = settings.memory.region, count = pool_size / region / 2;
    for (u64 index = 0; index < count; index++) {
        CHECK(can_read_on(1, POOL_BASE + (count - 1) * 2 * region)); /* the last to be taken */
        CHECK(new_agent());
    }
    u64 *root = (u64 *)(POOL_BASE + region), *middle = (u64 *)(POOL_BASE + 3 * region);
    u64 *last = (u64 *)(POOL_BASE + 5 * region);
    root[MONITOR_BASE >> TOP_LEVEL_SHIFT] = leaf(MONITOR_BASE);
    root[AREA >> TOP_LEVEL_SHIFT] = table_entry((u64)middle);
    middle[0] = table_entry((u64)last);
    middle[1] = table_entry(POOL_BASE); /* an enclave's memory, as a table */
    for (u64 index = 0; index < 2 * count; index++) {
        u64 frame = POOL_BASE + index * region + PAGE_SIZE;
        last[index] = leaf(frame);
        CHECK(can_read_on(1, frame) == index % 2);
        if (index % 2)
            *(volatile u64 *)frame = index;
    }

    csr_write(satp, SATP_SV39 | (u64)root / PAGE_SIZE);
    fence_all_pages();
    for (u64 step = 0; step < 4 * count; step++) {
        u64 index = step % (2 * count), page = AREA + index * PAGE_SIZE;
        if (index % 2)
            CHECK(word_at(page) == index);
        else
            CHECK(cause_of_storing(page, 0) == CAUSE_STORE_ACCESS && csr_read(stval) == page);
    }
    CHECK(cause_of_storing(AREA + MEGAPAGE_SIZE, 0) == CAUSE_STORE_ACCESS);
    CHECK(cause_of_storing(AREA + 2 * MEGAPAGE_SIZE, 0) == CAUSE_STORE_PAGE_FAULT);
    CHECK(cause_of_storing(MONITOR_BASE, 0) == CAUSE_STORE_ACCESS &&
          csr_read(sstatus) & STATUS_SPP);
}

/* Creates until it is refused, which should be after `enclaves`; runs all; frees one, and retries.
 */
void scenario_capacity(void) {
    static struct agent *all[128];
    u64 count = 0;
    while ((all[count] = new_agent()))
        count++;
    CHECK(count == settings.enclaves);
    for (int attempt = 0; attempt < 100; attempt++)
        CHECK(!new_agent());
    for (u64 index = 0; index < count; index++) {
        struct sbi_result pinned = ASK(all[index], DO_TRANSLATE, RUNTIME_BASE);
        u64 size = max(settings.memory.region, MEGAPAGE_SIZE);
        CHECK(!pinned.error && !can_read(pinned.value) && !can_read_on(1, pinned.value + size - 8));
    }
    if (count)
        CHECK(!destroy(all[count / 2]) && !ASK(new_agent(), DO_SPIN).error && !new_agent());
}

/* Gives, on standard error, the cycles in which each enclave was made and got its second chunk. */
void scenario_crowd(void) {
    static struct agent *all[2048];
    static u64 cycles[COUNT_OF(all)];
    u64 count = settings.enclaves;
    for (u64 index = 0; index < count; index++) {
        cycles[index] = -csr_read(cycle);
        all[index] = new_agent();
        cycles[index] += csr_read(cycle);
    }
    for (u64 index = 0; index < count; index++) {
        ASK(all[index], DO_SPIN); /* so that its own start is left out */
        cycles[index] -= csr_read(cycle);
        CHECK(!ASK(all[index], CALL_ALLOCATE).error);
        cycles[index] += csr_read(cycle);
    }
    monitor_call(CALL_LOG, RECORD_STDERR, (u64)cycles, count * sizeof *cycles);
}
