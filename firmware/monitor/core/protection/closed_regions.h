/* For designs whose host sees all memory except the monitor and a list of regions, each of which
 * takes PMP entries out of its view on every hart. */
#pragma once

#include "monitor/core/lifecycle/enclave.h"

void closed_regions_init(unsigned reserved_entries); /* beyond the monitor's and the host's */
void closed_regions_load(void);
u64 closed_regions_count(void);

/* Both return once every hart has the new view. A region stays closed until it has been opened as
 * often as it was closed. Closing fails, with nothing changed, if no entry is left. */
bool close_region(struct span region);
void open_region(struct span region);
