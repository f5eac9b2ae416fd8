/* The paper's list order: every fault moves its region to the front. */
#include "monitor/designs/coffer/policy.h"

static void promote(struct miss miss) { move_to_front(miss.list, miss.region); }

const struct policy policy = {.miss = promote};
