#include "runtime/modules/vfs/pipes.h"

#define USUAL_PAGES 16
#define LARGEST_PIPE 0x100000 /* without a privilege */

struct pipe_end {
    struct file file;
    struct link link;
    u32 opens_seen; /* of the other kind of end, if there was none when this one was opened */
};

static void announce(const struct pipe *pipe, u32 events) {
    each_linked(struct pipe_end, end, &pipe->ends, link) {
        if ((events & POLLIN && is_readable(&end->file)) ||
            (events & POLLOUT && is_writable(&end->file)))
            file_announce(&end->file, events);
    }
}

static struct pipe_page *page_at(const struct link *link) {
    return LINKED_AT(link, struct pipe_page, link);
}

static void release_page(struct pipe_page *page) {
    release(page->bytes, PAGE_SIZE);
    release(page, sizeof *page);
}

void pipe_drop(struct pipe *pipe, u64 size) {
    struct pipe_page *page = page_at(pipe->pages.first);
    page->start += size;
    pipe->size -= size;
    if (page->start < page->end)
        return;
    list_remove(&pipe->pages, &page->link);
    release_page(page);
    if (pipe->page_count-- == pipe->most_pages)
        announce(pipe, WRITABLE);
}

static long read_pipe(struct transfer *transfer, struct pipe *pipe) {
    while (transfer->left && pipe->pages.first) {
        struct pipe_page *page = page_at(pipe->pages.first);
        u64 held = page->end - page->start, size = min(held, transfer->left);
        bool is_packet = page->is_packet;
        TRY(transfer_copy(transfer, page->bytes + page->start, size));
        pipe_drop(pipe, is_packet ? held : size);
        if (is_packet)
            break;
    }
    transfer->awaited = turn_at(transfer->file);
    return transfer->done || !pipe->writers ? 0 : -EAGAIN;
}

static long fill(struct transfer *transfer, struct pipe *pipe, struct pipe_page *page, u64 size) {
    TRY(transfer_copy(transfer, page->bytes + page->end, size));
    page->end += size;
    pipe->size += size;
    return 0;
}

/* A write of no more than a page is never split. */
static long write_pipe(struct transfer *transfer, struct pipe *pipe) {
    if (!pipe->readers)
        return -EPIPE;
    struct pipe_page *page = page_at(pipe->pages.last);
    u64 odd = transfer->left % PAGE_SIZE;
    if (page && !page->is_packet && page->end + odd <= PAGE_SIZE)
        TRY(fill(transfer, pipe, page, odd));
    while (transfer->left) {
        if (is_full(pipe))
            return -EAGAIN;
        page = allocate(sizeof *page);
        page->bytes = try_allocate(PAGE_SIZE);
        page->is_packet = transfer->file->flags & O_DIRECT;
        long error =
            page->bytes ? fill(transfer, pipe, page, min(transfer->left, PAGE_SIZE)) : -ENOMEM;
        if (error) {
            release_page(page);
            return error;
        }
        list_append(&pipe->pages, &page->link);
        pipe->page_count++;
    }
    return 0;
}

static long transfer_pipe(struct transfer *transfer) {
    struct pipe *pipe = pipe_of(transfer->file);
    u64 before = pipe->size;
    if (!transfer->left)
        return 0;
    long error = (transfer->writing ? write_pipe : read_pipe)(transfer, pipe);
    if (pipe->size > before)
        announce(pipe, READABLE);
    struct inode *inode = inode_of(transfer->file->inode);
    if (pipe->size == before || inode->mount == MOUNT_NONE)
        return error;
    if (transfer->writing)
        inode_modified(inode);
    else
        inode_accessed(transfer->file);
    notify(inode, transfer->writing ? IN_MODIFY : IN_ACCESS);
    return error;
}

static u32 poll_pipe(struct file *file) {
    const struct pipe *pipe = pipe_of(file);
    bool hung_up = !pipe->writers && ((struct pipe_end *)file)->opens_seen != pipe->writer_opens;
    return (is_readable(file) ? (pipe->size ? READABLE : 0) | (hung_up ? POLLHUP : 0) : 0) |
           (is_writable(file) ? (is_full(pipe) ? 0 : WRITABLE) | (pipe->readers ? 0 : POLLERR) : 0);
}

static u64 unread(struct file *file) { return pipe_of(file)->size; }

static void close_pipe(struct file *file) {
    struct pipe *pipe = pipe_of(file);
    list_remove(&pipe->ends, &((struct pipe_end *)file)->link);
    pipe->readers -= is_readable(file);
    pipe->writers -= is_writable(file);
    if (!pipe->readers != !pipe->writers)
        announce(pipe, ~0U);
    if (pipe->ends.first)
        return;
    each_linked(struct pipe_page, page, &pipe->pages, link) release_page(page);
    release(pipe, sizeof *pipe);
    inode_of(file->inode)->pipe = NULL;
}

const struct file_kind pipe_kind = {S_IFIFO, sizeof(struct pipe_end), .poll = poll_pipe,
                                    unread,  transfer_pipe,           .close = close_pipe};

static struct file *open_end(struct inode *inode, u64 flags) {
    if (!inode->pipe) {
        inode->pipe = allocate(sizeof *inode->pipe);
        inode->pipe->most_pages = USUAL_PAGES;
        inode->pipe->reader_opens = inode->pipe->writer_opens = 1;
    }
    struct pipe *pipe = inode->pipe;
    struct pipe_end *end = open_as(&pipe_kind, inode, flags);
    bool reads = is_readable(&end->file), writes = is_writable(&end->file);
    pipe->readers += reads;
    pipe->reader_opens += reads;
    pipe->writers += writes;
    pipe->writer_opens += writes;
    if (inode->mount != MOUNT_NONE && !(pipe->readers && pipe->writers))
        end->opens_seen = reads ? pipe->writer_opens : pipe->reader_opens;
    if ((reads && pipe->readers == 1) || (writes && pipe->writers == 1))
        announce(pipe, ~(u32)WRITABLE);
    list_append(&pipe->ends, &end->link);
    wake((u64)pipe);
    return &end->file;
}

long open_fifo(struct file **file, struct inode *inode, u64 flags) {
    if ((flags & O_ACCMODE) == O_ACCMODE || flags & O_DIRECT)
        return -EINVAL;
    if (inode->mount != MOUNT_NONE && flags & O_WRONLY && flags & O_NONBLOCK &&
        !(inode->pipe && inode->pipe->readers))
        return -ENXIO;
    *file = open_end(inode, flags);
    return 0;
}

long await_other_end(struct file *file, u64 flags) {
    const struct pipe *pipe =
        file->kind == &pipe_kind && !(flags & O_NONBLOCK) ? pipe_of(file) : NULL;
    if (!pipe || ((struct pipe_end *)file)->opens_seen !=
                     (is_readable(file) ? pipe->writer_opens : pipe->reader_opens))
        return descriptor_add(file, flags);
    long blocked = file_wait(file, pipe);
    file_drop(file);
    return blocked;
}

SYSTEM_CALL(59, pipe2, u64 address, u64 flags) {
    if ((u32)flags & ~(O_CLOEXEC | O_NONBLOCK | O_DIRECT))
        return -EINVAL;
    struct inode *inode = inode_new(S_IFIFO | 0600);
    inode->mount = MOUNT_NONE;
    inode->links = 1;
    struct file *reader = open_end(inode, flags & O_NONBLOCK);
    return descriptor_add_pair(reader, open_end(inode, flags | O_WRONLY), flags, address);
}

long control_pipe(struct file *file, u32 command, u32 value) {
    if (file->kind == &stream_kind) /* which never fills */
        return command == F_GETPIPE_SZ ? USUAL_PAGES * PAGE_SIZE : max(value, PAGE_SIZE);
    if (file->kind != &pipe_kind)
        return -EBADF;
    struct pipe *pipe = pipe_of(file);
    if (command == F_SETPIPE_SZ) {
        if (value > LARGEST_PIPE)
            return value > 1U << 31 ? -EINVAL : refuse(EPERM);
        u64 pages = 1;
        while (pages * PAGE_SIZE < value)
            pages *= 2;
        if (pages < pipe->page_count)
            return -EBUSY;
        pipe->most_pages = pages;
        announce(pipe, ~(u32)READABLE);
    }
    return pipe->most_pages * PAGE_SIZE;
}
