/* Physical memory, as 4 KiB and 2 MiB frames cut from the chunks that the monitor grants. */
#pragma once

#include "runtime/port.h"

/* Gives a frame with anything in it, or 0. */
u64 frame_take(u64 size);
void frame_free(struct mapping frame);

/* port_map(), ending the program if the page tables are full. */
void frame_map(u64 page, struct mapping frame, u64 protection);
