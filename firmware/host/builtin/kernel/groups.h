/* Enclaves that communicate. They are created group by group, and each is named by its turn. */
#pragma once

#include "common/base.h"

void groups_init(void);
/* Gives a new enclave its key, and its group's buffer if the design takes one. Logs a failure. */
bool group_add(u64 enclave, u64 turn);
