/* Evicts any loaded region, by chance. */
#include "common/settings.h"
#include "monitor/core/design.h"
#include "monitor/designs/coffer/policy.h"

static u64 random_state;

static void init(void) { random_state = ~settings.seed; }

static void replace(struct miss miss) {
    if (miss.loaded)
        return;
    if (miss.list->loaded > 0) {
        struct region *victim = miss.list->ends.next;
        for (u64 steps = (next_random(&random_state) >> 32) * miss.list->loaded >> 32; steps;
             steps--)
            victim = victim->next;
        move_to_back(miss.list, victim);
    }
    move_to_front(miss.list, miss.region);
}

const struct policy policy = {.init = init, .miss = replace};
