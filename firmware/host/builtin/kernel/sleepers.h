/* The tasks that sleep until a deadline, in a binary heap. */
#pragma once

#include "host/builtin/kernel/tasks.h"

void sleepers_add(struct task *task);
void sleepers_remove(const struct task *task);
struct task *sleepers_first(void); /* NULL if there are none */
