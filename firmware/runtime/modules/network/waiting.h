/* What poll.c and epoll.c share. */
#pragma once

#include "runtime/files/descriptors.h"

static inline u32 file_events(struct file *file) {
    return file->kind->poll ? file->kind->poll(file) : READABLE | WRITABLE;
}

/* Blocks the program's set of signals for this call. */
static inline long mask_signals(u64 mask, u64 size) {
    return mask && size != sizeof(u64) ? -EINVAL : mask_for_call(mask);
}

void wake_pollers(struct file *file);
void notify_watches(struct file *file, u32 events);
void remove_watches(struct file *file);
