/* Open files, and each process's table of them. The kinds of file come from modules. */
#pragma once

#include "runtime/calls.h"
#include "runtime/threads.h"

#define MAX_DESCRIPTORS 16384

struct file;

/* All but `mode` and `size` are optional. Buffers are present. Nothing here waits: reading or
 * writing gives -EAGAIN, and file_changed() is called when it is worth trying again. */
struct file_kind {
    u32 mode, size; /* for stat, and of the struct that begins with the file */
    long (*read)(struct file *file, u64 buffer, u64 size);
    long (*write)(struct file *file, u64 buffer, u64 size);
    u32 (*poll)(struct file *file); /* a set of enum poll_event; without it, always ready */
    u64 (*unread)(struct file *file);
    void (*describe)(struct file *file, struct status *status);
    long (*lock)(struct file *file, u64 command, u64 address); /* for fcntl */
    void (*unlock)(struct file *file);                         /* as any descriptor of it closes */
    void (*close)(struct file *file);
    long (*sync)(struct file *file);
};

struct file {
    const struct file_kind *kind;
    u32 users, flags;
    u64 position;
    struct object *object; /* if it can be sought in */
    u64 patience[2];       /* how long reading and writing wait, or 0 for ever */
    bool polled;           /* a thread in poll() or select() may be waiting for it */
    struct watch *watches; /* of epoll */
};

struct descriptor {
    struct file *file;
    bool closes_on_exec;
};

static inline bool is_readable(const struct file *file) {
    return (file->flags & O_ACCMODE) != O_WRONLY && !(file->flags & O_PATH);
}
static inline bool is_writable(const struct file *file) { return file->flags & O_ACCMODE; }

void *file_new(const struct file_kind *kind, u64 flags); /* zeroed, with one user */
void file_drop(struct file *file);
void file_changed(struct file *file);
struct status file_status(struct file *file);

struct file *file_at(u64 descriptor); /* or NULL */
#define FILE_AT(descriptor)                                                                        \
    ({                                                                                             \
        struct file *opened = file_at(descriptor);                                                 \
        if (!opened)                                                                               \
            return -EBADF;                                                                         \
        opened;                                                                                    \
    })

/* Takes over the caller's use of the file, even in failing. Of `flags`, O_CLOEXEC counts. */
long descriptor_add(struct file *file, u64 flags);
/* Likewise for two, whose numbers go to the program's array. */
long descriptor_add_pair(struct file *first, struct file *second, u64 flags, u64 address);
void descriptors_copy(struct process *child);
void descriptors_close(struct process *process, bool only_for_exec);
void open_standard_streams(void);

struct transfer {
    struct file *file;
    bool writing;
    bool never_waits, no_signal, waits_for_all;
};

/* Reads or writes the program's buffers, waiting as the file's flags say. */
long transfer_vectors(struct transfer transfer, u64 vectors, u64 count);
long transfer_buffer(struct transfer transfer, u64 buffer, u64 size);
/* What a call gives once the file has answered `error`, with `done` bytes behind it. */
long transfer_ended(struct transfer transfer, u64 done, long error);
