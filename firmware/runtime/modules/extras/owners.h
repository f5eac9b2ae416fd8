/* The signals of leases and of dnotify, which go to an open file's owner. */
#pragma once

#include "runtime/files/descriptors.h"
#include "runtime/loading/modules.h"

/* For the current process, unless the file has an owner. */
static inline void claim_signals(struct file *file) {
    need(MODULE_PROCESS);
    file->owner.id = file->owner.id ?: (int)current->process->id;
}

/* Only a signal that F_SETSIG chose says which file it is about. */
static inline void signal_message(const struct file *file) {
    if (file->owner.id)
        hooks.signal_owner(file->owner.id, file->owner.signal ?: SIGIO,
                           file->owner.signal ? READABLE | POLLMSG : 0, file->owner.descriptor);
}
