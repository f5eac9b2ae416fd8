/* One call's reading or writing. */
#pragma once

#include "runtime/files/descriptors.h"

struct transfer {
    struct file *file;
    bool writing;
    bool own_memory; /* the buffer is the runtime's */
    u32 flags;       /* a set of enum message_flag */
    u64 done, left;
    struct vector piece; /* what is left of the present buffer */
    const struct vector *rest, *end;
    const void *awaited;       /* if it has to wait for something other than the file */
    struct envelope *envelope; /* a socket's address and control messages, or NULL */
};

/* These two give it its buffers, and give 0 or a negated errno. */
long transfer_use_buffer(struct transfer *transfer, u64 buffer, u64 size);
long transfer_use_vectors(struct transfer *transfer, u64 vectors, u64 count);

/* Between its buffers and `bytes`, in its direction. Gives 0, or -EFAULT with nothing counted. */
long transfer_copy(struct transfer *transfer, void *bytes, u64 size);
void transfer_skip(struct transfer *transfer, u64 size);

/* Moves what can be moved now. Gives 0, or the negated errno that stopped it. */
long transfer_try(struct transfer *transfer);
/* What the call gives after that: it may have to wait, as the file's flags say. */
long transfer_ended(const struct transfer *transfer, long error);
/* Both, for a call that may have waited before. */
long transfer_run(struct transfer *transfer);

/* What tells read(), pwritev() and their kin apart. */
struct file_request {
    bool writing, has_vectors, has_offset;
    long offset;
    u32 flags; /* as for preadv2() */
};

long serve_request(u64 descriptor, u64 buffer, u64 size, struct file_request request);
long file_sync(struct file *file);
