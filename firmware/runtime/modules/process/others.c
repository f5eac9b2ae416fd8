/* Reaching into another process, as its own user may. */
#include "runtime/modules/process/family.h"

#define MOST_VECTORS 1024

/* A place in a list of the program's vectors. */
struct cursor {
    u64 next, left;
    struct vector rest;
};

/* Gives whether there is more, or a negated errno. */
static long advance(struct cursor *cursor) {
    for (; !cursor->rest.size && cursor->left; cursor->left--, cursor->next += sizeof cursor->rest)
        TRY(copy_in(&cursor->rest, cursor->next, sizeof cursor->rest));
    return cursor->rest.size > 0;
}

static long copy_piece(struct space *space, struct vector *here, struct vector *there,
                       bool writing) {
    u8 bytes[PAGE_SIZE];
    u64 size = min(in_one_page(here->buffer, here->size), in_one_page(there->buffer, there->size));
    TRY(writing ? copy_in(bytes, here->buffer, size) ?: space_write(space, there->buffer, bytes, size)
                : space_read(space, bytes, there->buffer, size) ?: copy_out(here->buffer, bytes, size));
    *here = (struct vector){here->buffer + size, here->size - size};
    *there = (struct vector){there->buffer + size, there->size - size};
    return size;
}

static long copy_between(u32 id, struct cursor here, struct cursor there, u64 flags, bool writing) {
    if (flags || here.left > MOST_VECTORS || there.left > MOST_VECTORS)
        return -EINVAL;
    if (!thread_of(id) || !may_inspect(current, thread_of(id)))
        return thread_of(id) ? -EPERM : -ESRCH;
    long done = 0;
    while (TRY(advance(&here)) && TRY(advance(&there))) {
        long copied = copy_piece(thread_of(id)->space, &here.rest, &there.rest, writing);
        if (copied < 0)
            return done ?: copied;
        done += copied;
    }
    return done;
}

SYSTEM_CALL(270, process_vm_readv, u64 id, u64 here, u64 count, u64 there, u64 other_count,
            u64 flags) {
    return copy_between(id, (struct cursor){here, .left = count},
                        (struct cursor){there, .left = other_count}, flags, false);
}

SYSTEM_CALL(271, process_vm_writev, u64 id, u64 here, u64 count, u64 there, u64 other_count,
            u64 flags) {
    return copy_between(id, (struct cursor){here, .left = count},
                        (struct cursor){there, .left = other_count}, flags, true);
}

SYSTEM_CALL(438, pidfd_getfd, u64 handle, u64 descriptor, u64 flags) {
    const struct process *process =
        process_of(TRY((u32)flags ? -EINVAL : pidfd_target(handle, &(bool){0})));
    if (!process || has_ended(process))
        return -ESRCH;
    if (!may_inspect(current, first_thread(process)))
        return -EPERM;
    return descriptor_add(file_hold(FILE_OR_FAIL(file_of(first_thread(process), descriptor))),
                          O_CLOEXEC);
}

enum comparison { OF_FILE, OF_SPACE, OF_DESCRIPTORS, OF_FOLDER, OF_ACTIONS, COMPARISONS };

static const void *part_of(const struct thread *thread, enum comparison kind, u64 descriptor) {
    const void *parts[COMPARISONS] = {file_of(thread, descriptor), thread->space,
                                      thread->descriptors, thread->context,
                                      thread->process->family->actions};
    return parts[kind];
}

SYSTEM_CALL(272, kcmp, u64 one, u64 other, u64 kind, u64 descriptor, u64 other_descriptor) {
    if (!thread_of(one) || !thread_of(other))
        return -ESRCH;
    if (!may_inspect(current, thread_of(one)) || !may_inspect(current, thread_of(other)))
        return -EPERM;
    if ((u32)kind >= COMPARISONS)
        return refuse(EINVAL);
    const void *first = part_of(thread_of(one), kind, descriptor),
               *second = part_of(thread_of(other), kind, other_descriptor);
    return !first || !second ? -EBADF : first == second ? 0 : first < second ? 1 : 2;
}

/* A process that has been killed gives its memory back as soon as its threads have a turn. */
SYSTEM_CALL(448, process_mrelease, u64 handle, u64 flags) {
    const struct process *process =
        process_of(TRY((u32)flags ? -EINVAL : pidfd_target(handle, &(bool){0})));
    if (!process || has_ended(process))
        return -ESRCH;
    if (!process->family->ending)
        return -EINVAL;
    thread_yield();
    return 0;
}

/* It takes only hints. */
SYSTEM_CALL(440, process_madvise, u64 handle, u64 vectors, u64 count, u64 advice, u64 flags) {
    enum { WILLNEED = 3, COLD = 20, PAGEOUT };
    if ((u32)flags || count > MOST_VECTORS)
        return -EINVAL;
    const struct process *process = process_of(TRY(pidfd_target(handle, &(bool){0})));
    if (!process || ((u32)advice != WILLNEED && (u32)advice != COLD && (u32)advice != PAGEOUT))
        return process ? -EINVAL : -ESRCH;
    if (process != current->process)
        return privileged();
    long done = 0;
    for (struct cursor cursor = {vectors, .left = count}; TRY(advance(&cursor));
         cursor.rest.size = 0) {
        struct vector range = cursor.rest;
        if (range.buffer % PAGE_SIZE || !within(range.buffer, range.size, 0, SPACE_END) ||
            !space_is_mapped(range.buffer, range.buffer + range.size))
            return done ?: range.buffer % PAGE_SIZE ? -EINVAL : -ENOMEM;
        done += range.size;
    }
    return done;
}
