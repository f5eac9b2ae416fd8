/* Under RVAS a frame opens to one view at a time: one address, with one protection. So a hosted
 * runtime keeps a book of each frame's view, and has the monitor move it when another is needed.
 * The heap's window is just one more view, and is mapped as it is touched.
 *
 * The book and the address spaces' trees do the work of the paper's bitmap. No address of a process
 * is prepared while a frame still opens to it, so the host has no older page to put back. */
#pragma once

#include "common/base.h"

#ifndef HOSTED
#define HOSTED 0 /* only the manager's own files are told */
#endif

void views_add_chunk(u64 frame, u64 physical);
/* A word for the free list, since a free frame may have no view. */
u64 *views_link(u64 frame);

/* Moves the frames' contents there, or makes zeroes of those that have no view. */
void views_map(u64 space, u64 page, u64 frame, u64 size, u64 protection);
void views_map_nothing(u64 space, u64 page); /* a megapage that allows no access */
/* For frames that no space maps any more. Those in the window stay as they are. */
void views_end(u64 frame, u64 size);
void views_recall(u64 frame, u64 size); /* to the window, with their contents */
/* For free frames: they will read as zero. */
void views_clear(u64 frame, u64 size);

/* Serves a trap of the runtime's own, or fails. */
bool views_serve(u64 address, u64 access);
