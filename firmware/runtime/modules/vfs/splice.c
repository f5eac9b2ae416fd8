/* The calls that move bytes from one file to another. */
#include "runtime/loading/launch.h"
#include "runtime/modules/vfs/pipes.h"

enum { SPLICE_NONBLOCK = 2, SPLICE_ALL = 15 };

struct side {
    struct file *file;
    u64 address; /* of the program's offset, or 0 for the file's own */
    u64 position;
};

static bool is_pipe(const struct file *file) { return file->kind->mode == S_IFIFO; }

static long take_position(struct side *side) {
    side->position = side->file->position;
    if (side->address)
        TRY(side->file->kind->seek ? copy_in(&side->position, side->address, sizeof side->position)
                                   : -ESPIPE);
    return (long)side->position < 0 ? -EINVAL : 0;
}

static long put_position(const struct side *side) {
    if (!side->address && side->file->kind->seek)
        side->file->position = side->position;
    return copy_out_if_asked(side->address, &side->position, sizeof side->position);
}

/* Gives how many bytes it moved, or else a negated errno. The side's position stays. */
static long move(const struct side *side, bool writing, const void *bytes, u64 size) {
    struct file *file = side->file;
    struct transfer transfer = {file, writing, .own_memory = true};
    u64 own = file->position;
    if (file->kind->seek)
        file->position = side->position;
    transfer_use_buffer(&transfer, (u64)bytes, size);
    long error = transfer_try(&transfer);
    file->position = own;
    return transfer.done ? (long)transfer.done : error;
}

/* For a design's own socket, to which each transfer leaves the enclave. The first page is there. */
static long send_pages(const struct side *from, struct file *socket, u64 size) {
    struct vector pages[32];
    struct transfer transfer = {socket, true, .own_memory = true, .rest = pages, .end = pages};
    size = min(size, from->file->object->size - from->position);
    for (u64 count = 0; count < COUNT_OF(pages) && transfer.left < size; count++, transfer.end++) {
        u64 at = from->position + transfer.left;
        struct page page = pages_find(&from->file->object->pages, at);
        if (!*page.entry)
            break;
        pages[count] =
            (struct vector){frame_of(page) + at % page.size, in_one_page(at, size - transfer.left)};
        transfer.left += pages[count].size;
    }
    long error = transfer_try(&transfer);
    return transfer.done ? (long)transfer.done : error;
}

/* Mostly a page at most. Sets `hindrance` to the file whose error it gives. */
static long relay_piece(const struct side *from, const struct side *to, u64 size,
                        struct file **hindrance) {
    static u8 bounce[PAGE_SIZE];
    struct file *source = from->file;
    *hindrance = to->file;
    if (source->kind == &pipe_kind && pipe_of(source)->size) {
        const struct pipe_page *page =
            LINKED_AT(pipe_of(source)->pages.first, struct pipe_page, link);
        size = TRY(move(to, true, page->bytes + page->start, min(size, page->end - page->start)));
        pipe_drop(pipe_of(source), size);
        return size;
    }
    if (source->kind == &regular_kind && from->position < source->object->size &&
        source->object != to->file->object) {
        struct page page = pages_find(&source->object->pages, from->position);
        if (*page.entry && launch.has_peer > 1 && to->file->kind->mode == S_IFSOCK)
            return send_pages(from, to->file, size);
        if (*page.entry)
            return move(
                to, true, (const void *)(frame_of(page) + from->position % page.size),
                in_one_page(from->position, min(size, source->object->size - from->position)));
    }
    /* What is read from a socket cannot be put back, so there has to be room for it. */
    if (to->file->kind == &pipe_kind && (!pipe_of(to->file)->readers || is_full(pipe_of(to->file))))
        return pipe_of(to->file)->readers ? -EAGAIN : -EPIPE;
    long taken = move(from, false, bounce, in_one_page(from->position, size));
    if (taken <= 0) {
        *hindrance = source;
        return taken;
    }
    long given = move(to, true, bounce, taken);
    if (source->kind == &stream_kind)
        standard_input_taken -= taken - (given < 0 ? 0 : given);
    return given;
}

static long relay(struct side from, struct side to, u64 size, bool may_wait) {
    TRY(take_position(&from) ?: take_position(&to));
    if ((long)(from.position + size) < 0 && from.file->kind->seek)
        return -EINVAL;
    struct transfer ending = {.done = current->progress, .flags = may_wait ? 0 : MSG_DONTWAIT};
    long moved = 0;
    ending.file = to.file;
    while (ending.done < size &&
           (moved = relay_piece(&from, &to, size - ending.done, &ending.file)) > 0) {
        ending.done += moved;
        from.position += moved;
        to.position += moved;
    }
    TRY(put_position(&from) ?: put_position(&to));
    if (ending.done && from.file->kind == &regular_kind)
        inode_accessed(from.file);
    ending.writing = ending.file == to.file;
    if (ending.done && (!ending.writing || is_pipe(to.file)))
        return ending.done;
    return transfer_ended(&ending, moved < 0 ? moved : 0);
}

/* Folders, and files that only count, have no bytes to pass on. */
static long check_sides(const struct file *from, const struct file *to) {
    if (!is_readable(from) || !is_writable(to))
        return -EBADF;
    return !from->kind->mode || from->kind->mode == S_IFDIR || !to->kind->mode ||
                   (to->flags & O_APPEND && !is_pipe(to))
               ? -EINVAL
               : 0;
}

SYSTEM_CALL(71, sendfile, u64 target, u64 source, u64 address, u64 size) {
    struct side from = {FILE_AT(source), .address = address};
    TRY(is_readable(from.file) ? take_position(&from) : -EBADF);
    struct side to = {.file = FILE_AT(target)};
    TRY(check_sides(from.file, to.file));
    if (is_pipe(from.file) || (!from.file->kind->seek && !is_pipe(to.file)))
        return -EINVAL;
    return relay(from, to, size, true);
}

SYSTEM_CALL(76, splice, u64 source, u64 source_offset, u64 target, u64 target_offset, u64 size,
            u64 flags) {
    if (!size || (u32)flags > SPLICE_ALL)
        return size ? -EINVAL : 0;
    struct side from = {FILE_AT(source), .address = source_offset},
                to = {FILE_AT(target), .address = target_offset};
    if ((is_pipe(from.file) && source_offset) || (is_pipe(to.file) && target_offset))
        return -ESPIPE;
    TRY(check_sides(from.file, to.file));
    if (!(is_pipe(from.file) || is_pipe(to.file)) ||
        (from.file->inode && from.file->inode == to.file->inode) ||
        (source_offset && !from.file->kind->seek) || (target_offset && !to.file->kind->seek))
        return -EINVAL;
    u32 of_pipes =
        (is_pipe(from.file) ? from.file->flags : 0) | (is_pipe(to.file) ? to.file->flags : 0);
    return relay(from, to, size, !(flags & SPLICE_NONBLOCK) && !(of_pipes & O_NONBLOCK));
}

SYSTEM_CALL(285, copy_file_range, u64 source, u64 source_offset, u64 target, u64 target_offset,
            u64 size, u64 flags) {
    struct side from = {FILE_AT(source), .address = source_offset},
                to = {FILE_AT(target), .address = target_offset};
    u32 from_type = from.file->kind->mode, to_type = to.file->kind->mode;
    if ((u32)flags || from_type != S_IFREG || to_type != S_IFREG)
        return !(u32)flags && (from_type == S_IFDIR || to_type == S_IFDIR) ? -EISDIR : -EINVAL;
    if (!is_readable(from.file) || !is_writable(to.file) || to.file->flags & O_APPEND)
        return -EBADF;
    TRY(from.file->kind == to.file->kind && !is_host_file(from.file)
            ? take_position(&from) ?: take_position(&to)
            : -EXDEV);
    size = min(size, from.file->object->size - min(from.position, from.file->object->size));
    if (from.file->object == to.file->object && to.position + size > from.position &&
        to.position < from.position + size)
        return -EINVAL;
    return relay(from, to, size, true);
}

SYSTEM_CALL(77, tee, u64 source, u64 target, u64 size, u64 flags) {
    if (!size || (u32)flags > SPLICE_ALL)
        return (u32)flags > SPLICE_ALL ? -EINVAL : 0;
    struct file *from = FILE_AT(source);
    struct side to = {.file = FILE_AT(target)};
    TRY(check_sides(from, to.file));
    if (from->kind != &pipe_kind || !is_pipe(to.file) || from->inode == to.file->inode)
        return from->kind == &stream_kind ? refuse(EINVAL) : -EINVAL;
    bool may_wait = !(flags & SPLICE_NONBLOCK) && !((from->flags | to.file->flags) & O_NONBLOCK);
    struct transfer ending = {from, .flags = may_wait ? 0 : MSG_DONTWAIT};
    long moved = pipe_of(from)->writers ? -EAGAIN : 0;
    each_linked(struct pipe_page, page, &pipe_of(from)->pages, link) {
        ending.file = to.file;
        moved = move(&to, true, page->bytes + page->start,
                     min(size - ending.done, page->end - page->start));
        if (moved <= 0)
            break;
        ending.done += moved;
    }
    return ending.done ? (long)ending.done : transfer_ended(&ending, moved);
}

SYSTEM_CALL(75, vmsplice, u64 descriptor, u64 vectors, u64 count, u64 flags) {
    if ((u32)flags > SPLICE_ALL)
        return -EINVAL;
    struct file *file = FILE_OF_CALL(descriptor);
    struct transfer transfer = {file, is_writable(file),
                                .flags = flags & SPLICE_NONBLOCK ? MSG_DONTWAIT : 0};
    TRY(is_pipe(file) ? transfer_use_vectors(&transfer, vectors, count) : -EBADF);
    long error = transfer_try(&transfer);
    return transfer.done ? (long)transfer.done : transfer_ended(&transfer, error);
}
