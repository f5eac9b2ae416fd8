/* The host's regular files. */
#include "runtime/designs/hyperenclave/vfs/host_files.h"

struct host_file {
    struct file file;
    u64 handle;
};

static u64 handle_of(const struct file *file) { return ((const struct host_file *)file)->handle; }

static long read_piece(struct transfer *transfer, u64 size) {
    struct file *file = transfer->file;
    u64 moved = TRY(ocall_moving(SERVICE_READ_AT, handle_of(file), size, file->position));
    TRY(transfer_copy(transfer, OCALL_BUFFER->bytes, moved));
    file->position += moved;
    return moved;
}

static long write_piece(struct transfer *transfer, u64 size) {
    struct file *file = transfer->file;
    struct transfer copied = *transfer; /* since Linux may take only a part */
    TRY(transfer_copy(&copied, OCALL_BUFFER->bytes, size));
    u64 moved = TRY(ocall_moving(SERVICE_WRITE_AT, handle_of(file), size,
                                 file->flags & O_APPEND ? AT_END : file->position));
    transfer_skip(transfer, moved);
    file->position = min(((volatile struct ocall_buffer *)OCALL_BUFFER)->detail, MAX_OBJECT_SIZE);
    notify(inode_of(file->inode), IN_MODIFY);
    return moved;
}

static long transfer_host_file(struct transfer *transfer) {
    for (u64 size = 0, moved = 0; transfer->left && moved == size;) {
        size = min(transfer->left, OCALL_BYTES);
        moved = TRY((transfer->writing ? write_piece : read_piece)(transfer, size));
    }
    return 0;
}

static void describe_host_file(struct file *file, struct status *status) {
    if (!ocall(SERVICE_STATUS, handle_of(file), 0, 0))
        take_status(inode_of(file->inode), status_from_host());
    inode_describe(file->inode, status);
}

static u64 unread(struct file *file) { return file_status(file).size - file->position; }

/* It has no holes to tell of. */
static long seek_host_file(struct file *file, long offset, enum whence whence) {
    u64 size = whence >= SEEK_END ? file_status(file).size : 0;
    if (whence <= SEEK_END)
        return seek_in(file, offset, whence, size);
    return (u64)offset >= size ? -ENXIO : whence == SEEK_DATA ? offset : (long)size;
}

static long sync_host_file(struct file *file) {
    TRY(ocall(SERVICE_SYNC, handle_of(file), 0, 0));
    return 0;
}

static void close_host_file(struct file *file) { ocall(SERVICE_CLOSE, handle_of(file), 0, 0); }

static const struct file_kind host_file_kind = {S_IFREG,
                                                sizeof(struct host_file),
                                                .unread = unread,
                                                .transfer = transfer_host_file,
                                                .seek = seek_host_file,
                                                .describe = describe_host_file,
                                                .close = close_host_file,
                                                .sync = sync_host_file};

long open_host_file(struct file **file, struct inode *inode, u64 flags) {
    u64 handle = TRY(ocall_on(inode, SERVICE_OPEN, flags & (O_ACCMODE | O_TRUNC)));
    struct host_file *opened = open_as(&host_file_kind, inode, flags);
    opened->handle = handle;
    *file = &opened->file;
    return 0;
}

long resize_host_file(struct inode *inode, struct file *file, u64 size) {
    u64 handle = file ? handle_of(file) : (u64)TRY(ocall_on(inode, SERVICE_OPEN, O_WRONLY));
    long error = ocall(SERVICE_RESIZE, handle, 0, size);
    if (!file)
        ocall(SERVICE_CLOSE, handle, 0, 0);
    TRY(error);
    notify(inode, IN_MODIFY);
    return 0;
}

long read_in(struct inode *inode) {
    u64 handle = TRY(ocall_on(inode, SERVICE_OPEN, O_RDONLY));
    struct object *object = &inode->object;
    object_resize(object, 0);
    long moved;
    while ((moved = ocall_moving(SERVICE_READ_AT, handle, OCALL_BYTES, object->size)) > 0)
        if (object_write(object, object->size, OCALL_BUFFER->bytes, moved) < (u64)moved)
            out_of_memory();
    ocall(SERVICE_CLOSE, handle, 0, 0);
    return moved;
}

long write_out(struct inode *inode) {
    u64 handle = TRY(ocall_on(inode, SERVICE_OPEN, O_WRONLY));
    struct object *object = &unpacked(inode)->object;
    long moved = 1;
    for (u64 done = 0; done < object->size && moved > 0; done += moved) {
        u64 size = object_read(object, done, OCALL_BUFFER->bytes, OCALL_BYTES);
        moved = ocall_moving(SERVICE_WRITE_AT, handle, size, done);
    }
    ocall(SERVICE_CLOSE, handle, 0, 0);
    return moved > 0 ? 0 : moved ?: -ENOSPC;
}
