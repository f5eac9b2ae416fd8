/* What the hosted port adds to port.h. There the enclave lies in a process of the host, and a frame
 * opens to one view at a time: one address, with one protection. The port notes each frame's view,
 * and has the monitor move it when another is needed. The heap's window is just one more view, and
 * is mapped as it is touched. */
#pragma once

#include "common/base.h"

#ifndef HOSTED
#define HOSTED 0 /* only the manager's own files are told */
#endif

void views_reserve_kernel(void); /* keeps a new address space off the host's own addresses */
void views_add_chunk(u64 frame, u64 physical);
/* A word for the free list, since a free frame may have no view. */
u64 *views_link(u64 frame);

/* Moves the frames' contents there, or makes zeroes of those that have no view. */
void views_map(u64 space, u64 page, u64 frame, u64 size, u64 protection);
void views_map_nothing(u64 space, u64 page); /* a megapage that allows no access */
/* For frames that no space maps any more. Those in the window stay as they are. */
void views_end(u64 frame, u64 size);
void views_to_window(u64 frame, u64 size); /* to the window, with their contents */
/* For free frames: they will read as zero. */
void views_clear(u64 frame, u64 size);

/* Serves a trap of the runtime's own, or fails. */
bool views_serve(u64 address, u64 access);
