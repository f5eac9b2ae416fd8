/* Moves a live enclave's chunks, and mends every physical address that points into them. The
 * runtime keeps such addresses only in page-table entries, and those only in its pinned region,
 * past RUNTIME_SIZE. All of this needs the monitor's lock. */
#pragma once

#include "monitor/core/lifecycle/enclave.h"

void migration_init(void);

/* Whether none of its threads may have a physical address in a register. */
bool can_migrate(const struct enclave *enclave);

/* Sets a free chunk aside for an owned one. */
void migration_plan(u64 from, u64 to);
bool migration_is_planned(u64 chunk);
void migration_cancel(void);

/* Carries out all that is planned for this enclave, and frees the old chunks, scrubbed. */
void migrate(struct enclave *enclave);
