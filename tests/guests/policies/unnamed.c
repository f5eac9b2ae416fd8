/* Knows only of the first two hooks, does not name them, and has plain names of its own. */
#include "monitor/designs/coffer/policy.h"

static void prefetch(struct miss miss) { move_to_front(miss.list, miss.region); }

const struct policy policy = {NULL, prefetch};
