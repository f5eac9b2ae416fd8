/* LPMP for the host. Two PMP entries hold its RAM below the pool. The others are a cache, on each
 * hart, of blocks of whatever else it may touch, refilled when an access faults. */
#pragma once

#include "monitor/core/binding.h"

/* For a design's init() and leave(), if it wants this. */
void host_view_init(bool sees_free_chunks);
void host_view_load(void);

/* For when the host loses anything. Needs the lock, and returns once no hart has it loaded. */
void host_view_forget(void);

/* Serves the fault, or passes it on to the host. */
void host_view_fault(struct fault fault);
