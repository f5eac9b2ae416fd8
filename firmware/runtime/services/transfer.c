/* Reading, writing and seeking, for any kind of file. */
#include "runtime/descriptors.h"
#include "runtime/modules.h"

#define MAX_VECTORS 1024
#define LARGEST_PIECE 0x10000 /* so that a short read makes little of a large buffer present */

static bool wants_all(struct transfer transfer) {
    return transfer.writing || transfer.waits_for_all;
}

long transfer_ended(struct transfer transfer, u64 done, long error) {
    bool waits = error == -EAGAIN && !transfer.never_waits && !(transfer.file->flags & O_NONBLOCK);
    u64 patience = transfer.file->patience[transfer.writing];
    if (waits && patience)
        waits = !call_expires(port_time() + patience);
    if (waits && (!done || (wants_all(transfer) && !signals_due(current)))) {
        current->progress = done;
        return thread_block((u64)transfer.file);
    }
    if (error == -EPIPE && !transfer.no_signal) {
        need(MODULE_PROCESS);
        hooks.raise(SIGPIPE);
    }
    return done ? (long)done : error;
}

/* One that had to wait skips what it has already moved. */
static long transfer_all(struct transfer transfer, const struct vector *vectors, u64 count) {
    struct file *file = transfer.file;
    if (!(transfer.writing ? is_writable(file) : is_readable(file)))
        return -EBADF;
    long (*move)(struct file *, u64, u64) = transfer.writing ? file->kind->write : file->kind->read;
    if (!move)
        return -EINVAL;
    u64 done = current->progress, skip = done;
    for (u64 index = 0; index < count; index++) {
        struct vector vector = vectors[index];
        u64 offset = min(skip, vector.size);
        skip -= offset;
        while (offset < vector.size) {
            u64 buffer = vector.buffer + offset, piece = min(vector.size - offset, LARGEST_PIECE);
            bool valid = space_touch(buffer, piece, transfer.writing ? PROT_READ : PROT_WRITE);
            long moved = valid ? move(file, buffer, piece) : -EFAULT;
            if (moved <= 0)
                return transfer_ended(transfer, done, moved);
            done += moved;
            offset += moved;
            if (!wants_all(transfer) && (u64)moved < piece)
                return done;
        }
    }
    return done;
}

long transfer_buffer(struct transfer transfer, u64 buffer, u64 size) {
    return transfer_all(transfer, &(struct vector){buffer, size}, 1);
}

long transfer_vectors(struct transfer transfer, u64 vectors, u64 count) {
    if (count > MAX_VECTORS)
        return -EINVAL;
    if (vectors % 8 || !space_touch(vectors, count * sizeof(struct vector), PROT_READ))
        return -EFAULT;
    return transfer_all(transfer, (const struct vector *)vectors, count);
}

#define READING(descriptor) ((struct transfer){.file = FILE_AT(descriptor)})
#define WRITING(descriptor) ((struct transfer){.file = FILE_AT(descriptor), .writing = true})

SYSTEM_CALL(63, read, u64 descriptor, u64 buffer, u64 size) {
    return transfer_buffer(READING(descriptor), buffer, size);
}
SYSTEM_CALL(64, write, u64 descriptor, u64 buffer, u64 size) {
    return transfer_buffer(WRITING(descriptor), buffer, size);
}
SYSTEM_CALL(65, readv, u64 descriptor, u64 vectors, u64 count) {
    return transfer_vectors(READING(descriptor), vectors, count);
}
SYSTEM_CALL(66, writev, u64 descriptor, u64 vectors, u64 count) {
    return transfer_vectors(WRITING(descriptor), vectors, count);
}

static long at_offset(long (*call)(u64, u64, u64), u64 descriptor, u64 buffer, u64 size,
                      long offset) {
    struct file *file = FILE_AT(descriptor);
    if (!file->object)
        return -ESPIPE;
    if (offset < 0)
        return -EINVAL;
    u64 position = file->position;
    file->position = offset;
    long result = call(descriptor, buffer, size);
    file->position = position;
    return result;
}

SYSTEM_CALL(67, pread64, u64 descriptor, u64 buffer, u64 size, long offset) {
    return at_offset(sys_read, descriptor, buffer, size, offset);
}
SYSTEM_CALL(68, pwrite64, u64 descriptor, u64 buffer, u64 size, long offset) {
    return at_offset(sys_write, descriptor, buffer, size, offset);
}
SYSTEM_CALL(69, preadv, u64 descriptor, u64 vectors, u64 count, long offset) {
    return at_offset(sys_readv, descriptor, vectors, count, offset);
}
SYSTEM_CALL(70, pwritev, u64 descriptor, u64 vectors, u64 count, long offset) {
    return at_offset(sys_writev, descriptor, vectors, count, offset);
}

SYSTEM_CALL(62, lseek, u64 descriptor, u64 offset, u64 whence) {
    struct file *file = FILE_AT(descriptor);
    if (!file->object)
        return -ESPIPE;
    const u64 origins[] = {0, file->position, file->object->size};
    if ((u32)whence >= COUNT_OF(origins) || (long)(origins[(u32)whence] + offset) < 0)
        return -EINVAL;
    file->position = origins[(u32)whence] + offset;
    return file->position;
}

SYSTEM_CALL(82, fsync, u64 descriptor) {
    struct file *file = FILE_AT(descriptor);
    return file->kind->sync ? file->kind->sync(file) : file->object ? 0 : -EINVAL;
}
ALSO_SERVES(sys_fsync, 83, fdatasync);
ALSO_SERVES(sys_fsync, 84, sync_file_range);
SYSTEM_CALL(223, fadvise64, u64 descriptor) { return FILE_AT(descriptor)->object ? 0 : -EINVAL; }
ALSO_SERVES(succeed, 81, sync);
