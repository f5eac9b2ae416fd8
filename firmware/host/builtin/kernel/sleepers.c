#include "host/builtin/kernel/sleepers.h"

#include "common/layout.h"

/* From index 1. */
static struct task *heap[1 + MAX_ENCLAVES * MAX_HARTS + MAX_CLIENTS]
    __attribute__((section(".bss.uncleared")));
static u64 count;

static void put(struct task *task, u64 place) {
    heap[place] = task;
    task->place = place;
}

/* Fills the hole at `place`, which first moves up or down to where `task` belongs. */
static void settle(struct task *task, u64 place) {
    for (; place > 1 && task->deadline < heap[place / 2]->deadline; place /= 2)
        put(heap[place / 2], place);
    for (u64 child; (child = 2 * place) <= count; place = child) {
        child += child < count && heap[child + 1]->deadline < heap[child]->deadline;
        if (task->deadline <= heap[child]->deadline)
            break;
        put(heap[child], place);
    }
    put(task, place);
}

void sleepers_add(struct task *task) { settle(task, ++count); }

void sleepers_remove(const struct task *task) {
    struct task *last = heap[count--];
    if (last != task)
        settle(last, task->place);
}

struct task *sleepers_first(void) { return count ? heap[1] : NULL; }
