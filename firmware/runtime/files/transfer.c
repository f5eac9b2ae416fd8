/* Reading, writing and seeking, for any kind of file. */
#include "runtime/files/transfer.h"

#include "runtime/loading/modules.h"

#define MAX_VECTORS 1024
#define LARGEST_TRANSFER 0x7ffff000UL
#define LARGEST_PIECE 0x10000 /* so that a short read makes little of a large buffer present */

enum { RWF_DSYNC = 2, RWF_SYNC = 4, RWF_NOWAIT = 8, RWF_APPEND = 0x10, RWF_ALL = 0x1f };

long transfer_use_buffer(struct transfer *transfer, u64 buffer, u64 size) {
    transfer->piece = (struct vector){buffer, size};
    transfer->left = min(size, LARGEST_TRANSFER);
    return transfer->own_memory || within(buffer, size, 0, SPACE_END) ? 0 : -EFAULT;
}

long transfer_use_vectors(struct transfer *transfer, u64 vectors, u64 count) {
    if (count > MAX_VECTORS)
        return -EINVAL;
    if (vectors % 8 || !space_touch(vectors, count * sizeof(struct vector), PROT_READ))
        return -EFAULT;
    transfer->rest = (const struct vector *)vectors;
    for (const struct vector *each = transfer->rest; each < transfer->rest + count; each++) {
        if ((long)each->size < 0)
            return -EINVAL;
        transfer->left = min(transfer->left + each->size, LARGEST_TRANSFER);
    }
    transfer->end = transfer->rest + count;
    return 0;
}

/* Of at most `most` bytes. It is empty only if the program has changed its vectors meanwhile. */
static struct vector next_piece(struct transfer *transfer, u64 most) {
    while (!transfer->piece.size && transfer->rest < transfer->end)
        transfer->piece = *transfer->rest++;
    return (struct vector){transfer->piece.buffer, min(transfer->piece.size, most)};
}

static bool is_present(const struct transfer *transfer, struct vector piece) {
    return piece.size &&
           (transfer->own_memory ||
            space_touch(piece.buffer, piece.size, transfer->writing ? PROT_READ : PROT_WRITE));
}

static void advance(struct transfer *transfer, u64 size) {
    transfer->piece.buffer += size;
    transfer->piece.size -= size;
    transfer->done += size;
    transfer->left -= size;
}

void transfer_skip(struct transfer *transfer, u64 size) {
    size = min(size, transfer->left);
    for (u64 piece = size; size && piece; size -= piece) {
        piece = next_piece(transfer, size).size;
        advance(transfer, piece);
    }
}

long transfer_copy(struct transfer *transfer, void *bytes, u64 size) {
    for (u64 done = 0; done < size;) {
        struct vector piece = next_piece(transfer, size - done);
        if (!is_present(transfer, piece)) {
            transfer->done -= done;
            return -EFAULT;
        }
        void *own = (u8 *)bytes + done, *other = (void *)piece.buffer;
        memcpy(transfer->writing ? own : other, transfer->writing ? other : own, piece.size);
        advance(transfer, piece.size);
        done += piece.size;
    }
    return 0;
}

long transfer_try(struct transfer *transfer) {
    struct file *file = transfer->file;
    if (file->kind->transfer)
        return file->kind->transfer(transfer);
    long (*move)(struct file *, u64, u64) =
        transfer->writing ? file->kind->write : file->kind->read;
    if (!move)
        return -EINVAL;
    while (transfer->left) {
        struct vector piece = next_piece(transfer, min(transfer->left, LARGEST_PIECE));
        if (!is_present(transfer, piece)) {
            piece.size = in_one_page(piece.buffer, piece.size);
            TRY(is_present(transfer, piece) ? 0 : -EFAULT);
        }
        long moved = move(file, piece.buffer, piece.size);
        if (moved < 0)
            return moved == -EAGAIN && transfer->done && !transfer->writing ? 0 : moved;
        advance(transfer, moved);
        if ((u64)moved < piece.size)
            break;
    }
    return 0;
}

long transfer_ended(const struct transfer *transfer, long error) {
    struct file *file = transfer->file;
    bool waits =
        error == -EAGAIN && !(transfer->flags & MSG_DONTWAIT) && !(file->flags & O_NONBLOCK);
    u64 timeout = file->timeouts[transfer->writing];
    if (waits && timeout)
        waits = !call_expires(ticks_now() + timeout);
    if (waits && !(transfer->done && signals_due(current))) {
        current->progress = transfer->done;
        long blocked = file_wait(file, transfer->awaited ?: file);
        return timeout ? BLOCKED_UNTIL_SIGNAL : blocked;
    }
    if (error == -EPIPE && !(transfer->flags & MSG_NOSIGNAL)) {
        need(MODULE_PROCESS);
        hooks.raise(SIGPIPE);
    }
    return transfer->done ? (long)transfer->done : error;
}

long transfer_run(struct transfer *transfer) {
    transfer_skip(transfer, current->progress);
    return transfer_ended(transfer, transfer_try(transfer));
}

long serve_request(u64 descriptor, u64 buffer, u64 size, struct file_request request) {
    if (request.offset < 0)
        return -EINVAL;
    struct file *file = FILE_OF_CALL(descriptor);
    if (request.has_offset && !file->kind->seek)
        return -ESPIPE;
    if (!(request.writing ? is_writable(file) : is_readable(file)))
        return -EBADF;
    struct transfer transfer = {file, request.writing,
                                .flags = request.flags & RWF_NOWAIT ? MSG_DONTWAIT : 0};
    TRY((request.has_vectors ? transfer_use_vectors : transfer_use_buffer)(&transfer, buffer,
                                                                           size));
    if (request.has_vectors && !transfer.left)
        return 0;
    if (request.flags & ~RWF_ALL)
        return -EOPNOTSUPP;
    u64 position = file->position, flags = file->flags;
    if (request.has_offset)
        file->position = request.offset;
    if (file->object && (long)(file->position + transfer.left) < 0) {
        file->position = position;
        return -EINVAL;
    }
    file->flags |= request.flags & RWF_APPEND ? O_APPEND : 0;
    long result = transfer_run(&transfer);
    file->flags = flags;
    if (request.has_offset)
        file->position = position;
    bool syncs = request.writing && (flags & O_DSYNC || request.flags & (RWF_DSYNC | RWF_SYNC));
    return syncs && result > 0 && file->kind->sync ? file->kind->sync(file) ?: result : result;
}

SYSTEM_CALL(63, read, u64 descriptor, u64 buffer, u64 size) {
    return serve_request(descriptor, buffer, size, (struct file_request){});
}
SYSTEM_CALL(64, write, u64 descriptor, u64 buffer, u64 size) {
    return serve_request(descriptor, buffer, size, (struct file_request){.writing = true});
}
SYSTEM_CALL(65, readv, u64 descriptor, u64 vectors, u64 count) {
    return serve_request(descriptor, vectors, count, (struct file_request){.has_vectors = true});
}
SYSTEM_CALL(66, writev, u64 descriptor, u64 vectors, u64 count) {
    return serve_request(descriptor, vectors, count,
                         (struct file_request){true, .has_vectors = true});
}
SYSTEM_CALL(67, pread64, u64 descriptor, u64 buffer, u64 size, long offset) {
    return serve_request(descriptor, buffer, size,
                         (struct file_request){false, false, true, offset, 0});
}
SYSTEM_CALL(68, pwrite64, u64 descriptor, u64 buffer, u64 size, long offset) {
    return serve_request(descriptor, buffer, size,
                         (struct file_request){true, false, true, offset, 0});
}
SYSTEM_CALL(69, preadv, u64 descriptor, u64 vectors, u64 count, long offset) {
    return serve_request(descriptor, vectors, count,
                         (struct file_request){false, true, true, offset, 0});
}
SYSTEM_CALL(70, pwritev, u64 descriptor, u64 vectors, u64 count, long offset) {
    return serve_request(descriptor, vectors, count,
                         (struct file_request){true, true, true, offset, 0});
}

/* An offset of -1 stands for the file's own position. */
static struct file_request with_flags(bool writing, long offset, u64 flags) {
    return (struct file_request){writing, true, offset != -1, offset == -1 ? 0 : offset, flags};
}

SYSTEM_CALL(286, preadv2, u64 descriptor, u64 vectors, u64 count, long offset, u64, u64 flags) {
    return serve_request(descriptor, vectors, count, with_flags(false, offset, flags));
}
SYSTEM_CALL(287, pwritev2, u64 descriptor, u64 vectors, u64 count, long offset, u64, u64 flags) {
    return serve_request(descriptor, vectors, count, with_flags(true, offset, flags));
}

SYSTEM_CALL(62, lseek, u64 descriptor, long offset, u64 whence) {
    struct file *file = FILE_AT(descriptor);
    if ((u32)whence > SEEK_HOLE)
        return -EINVAL;
    if (!file->kind->seek)
        return file->kind->mode ? -ESPIPE : 0;
    return file->position = TRY(file->kind->seek(file, offset, (u32)whence));
}

static bool is_stored(const struct file *file) {
    return file->object || file->kind->mode == S_IFDIR;
}

/* A file in memory is as safe as it will ever be. */
long file_sync(struct file *file) {
    return file->kind->sync ? file->kind->sync(file) : is_stored(file) ? 0 : -EINVAL;
}

SYSTEM_CALL(82, fsync, u64 descriptor) { return file_sync(FILE_AT(descriptor)); }
ALSO_SERVES(sys_fsync, 83, fdatasync);

SYSTEM_CALL(84, sync_file_range, u64 descriptor, long offset, long size, u64 flags) {
    const struct file *file = FILE_AT(descriptor);
    if ((u32)flags > 7 || offset < 0 || size < 0 || (long)((u64)offset + size) < 0)
        return -EINVAL;
    return is_stored(file) ? sys_fsync(descriptor) : -ESPIPE;
}

/* Only a disk has a cache to take advice on. */
SYSTEM_CALL(223, fadvise64, u64 descriptor, u64 offset, long size, u64 advice) {
    enum { NOT_NEEDED = 4, LAST_ADVICE };
    const struct file_kind *kind = FILE_AT(descriptor)->kind;
    if (kind->mode == S_IFIFO)
        return -ESPIPE;
    if (size < 0 || (u32)advice > LAST_ADVICE)
        return -EINVAL;
    return (u32)advice == NOT_NEEDED && kind->evict
               ? kind->evict(offset, size ? offset + size : NEVER)
               : 0;
}

SYSTEM_CALL(213, readahead, u64 descriptor) {
    const struct file *file = FILE_AT(descriptor);
    return !is_readable(file) ? -EBADF : file->object ? 0 : -EINVAL;
}
