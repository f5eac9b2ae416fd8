/* A paused thread's registers go straight to lines with the monitor's tweak, as to the paper's page
 * for each thread. So no device can read or change them. */
#include "common/fp.h"
#include "monitor/designs/servas/servas.h"

#define MOST_AREAS (4 * MAX_ENCLAVES) /* more than the core has threads */

static _Alignas(PAGE_SIZE) struct save_area {
    _Alignas(64) struct frame frame;
    u64 fp[33];
    struct user_range range;
} areas[MOST_AREAS] __attribute__((section(".bss.uncleared")));

static struct save_area *area_of[MAX_ENCLAVES + 1][MAX_HARTS]
    __attribute__((section(".bss.uncleared")));
static struct save_area *spare[MOST_AREAS] __attribute__((section(".bss.uncleared")));
static u64 areas_used, spare_count;

void paused_begin(const struct enclave *enclave) {
    memset((void *)area_of[enclave->id], 0, sizeof *area_of);
}

void paused_end(struct enclave *enclave) {
    for (u64 thread = 0; thread < enclave->thread_count; thread++)
        if (area_of[enclave->id][thread])
            spare[spare_count++] = area_of[enclave->id][thread];
}

/* NULL until the running thread first stops. */
static struct save_area **own_area(void) {
    return &area_of[this_hart()->enclave->id][this_hart()->thread->number];
}

static struct save_area *take_area(void) {
    static const struct save_area empty;
    if (spare_count)
        return spare[--spare_count];
    tweaked_fill(monitors((u64)&areas[areas_used]), &empty, sizeof empty);
    return &areas[areas_used++];
}

static void move(bool saves, void *function, void *to, const void *from, u64 size) {
    if (!run_as_monitor(saves, function, to, from, size))
        monitor_panic("a paused thread's registers failed authentication");
}

void save_range(const struct user_range *range) {
    struct save_area *area = *own_area() = *own_area() ?: take_area();
    move(true, memcpy, &area->range, range, sizeof *range);
}

void save_registers(void) {
    struct save_area *area = *own_area();
    move(true, memcpy, &area->frame, &this_hart()->frame, sizeof area->frame);
    move(true, fp_save, area->fp, NULL, 0);
}

struct user_range saved_range(void) {
    struct user_range range = {};
    if (*own_area())
        move(false, memcpy, &range, &(*own_area())->range, sizeof range);
    return range;
}

bool restore_registers(void) {
    struct save_area *area = *own_area();
    if (area) {
        move(false, memcpy, &this_hart()->frame, &area->frame, sizeof area->frame);
        move(false, fp_load, area->fp, NULL, 0);
    }
    return area;
}
