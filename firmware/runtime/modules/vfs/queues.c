/* POSIX message queues. */
#include "runtime/loading/modules.h"
#include "runtime/modules/hash.h"
#include "runtime/modules/vfs/inodes.h"

#define PRIORITIES 32768
#define MOST_MESSAGES 10 /* these two without a privilege */
#define LARGEST_MESSAGE 8192

struct attributes {
    long flags, most, largest, count, unused[4];
};

struct letter {
    struct node node; /* by PRIORITIES less its priority */
    u64 size;
    u8 bytes[];
};

struct message_queue {
    struct node by_name;
    struct tree letters;
    struct list ends;
    long most, largest;
    struct {
        u32 process, signal;
        u64 value;
    } notice;
    char name[NAME_MAX + 1];
};

struct end {
    struct file file;
    struct message_queue *queue;
    struct link link;
};

static struct tree queues;

static struct message_queue *queue_of(struct file *file) { return ((struct end *)file)->queue; }
static bool is_full(const struct message_queue *queue) {
    return (long)queue->letters.count >= queue->most;
}

static void remove(struct message_queue *queue, struct letter *letter) {
    tree_remove(&queue->letters, &letter->node);
    release(letter, sizeof *letter + letter->size);
}

static void free_if_unused(struct message_queue *queue) {
    if (queue->ends.first || queue->by_name.height)
        return;
    each_member(struct letter, letter, &queue->letters, node) remove(queue, letter);
    release(queue, sizeof *queue);
}

static u32 poll_queue(struct file *file) {
    return (queue_of(file)->letters.count ? READABLE : 0) |
           (is_full(queue_of(file)) ? 0 : WRITABLE);
}

static void close_queue(struct file *file) {
    struct message_queue *queue = queue_of(file);
    if (current && queue->notice.process == current->process->id)
        queue->notice.process = 0;
    list_remove(&queue->ends, &((struct end *)file)->link);
    free_if_unused(queue);
}

static const struct file_kind queue_kind = {0, sizeof(struct end), .poll = poll_queue,
                                            .close = close_queue, .name = "mqueue"};

/* Gives the name's length. */
static long find_queue(struct message_queue **found, u64 name) {
    const char *text = (const char *)name;
    u64 size = TRY(string_length(name, NAME_MAX + 1));
    for (u64 index = 0; index < size; index++)
        TRY(text[index] == '/' ? -EACCES : 0);
    *found = NULL;
    each_member_at(struct message_queue, queue, &queues, by_name, hash_of(text, size)) {
        if (memcmp(queue->name, text, size + 1) == 0)
            *found = queue;
    }
    return size ? (long)size : -ENOENT;
}

SYSTEM_CALL(180, mq_open, u64 name, u64 flags, u64, u64 address) {
    struct message_queue *queue;
    struct attributes asked = {.most = MOST_MESSAGES, LARGEST_MESSAGE};
    TRY(address ? copy_in(&asked, address, sizeof asked) : 0);
    u64 size = TRY(find_queue(&queue, name));
    TRY(descriptor_free(0));
    if (queue ? flags & O_CREAT && flags & O_EXCL : !(flags & O_CREAT))
        return queue ? -EEXIST : -ENOENT;
    if ((flags & O_ACCMODE) == O_ACCMODE || (!queue && (asked.most <= 0 || asked.largest <= 0)))
        return -EINVAL;
    if (!queue) {
        TRY(asked.most > MOST_MESSAGES || asked.largest > LARGEST_MESSAGE ? refuse(EINVAL) : 0);
        queue = allocate(sizeof *queue);
        queue->most = asked.most;
        queue->largest = asked.largest;
        tree_insert(&queues, &queue->by_name,
                    hash_of(memcpy(queue->name, (const void *)name, size), size));
    }
    struct end *end = file_new(&queue_kind, flags & (O_ACCMODE | O_NONBLOCK));
    end->queue = queue;
    list_append(&queue->ends, &end->link);
    return descriptor_add(&end->file, O_CLOEXEC);
}

SYSTEM_CALL(181, mq_unlink, u64 name) {
    struct message_queue *queue;
    TRY(find_queue(&queue, name));
    if (!queue)
        return -ENOENT;
    tree_remove(&queues, &queue->by_name);
    free_if_unused(queue);
    return 0;
}

static long wait(struct file *file, bool expired) {
    return file->flags & O_NONBLOCK ? -EAGAIN
           : expired                ? -ETIMEDOUT
                                    : file_wait(file, queue_of(file));
}

static void changed(const struct message_queue *queue) {
    wake((u64)queue);
    each_linked(struct end, end, &queue->ends, link) file_changed(&end->file);
}

SYSTEM_CALL(182, mq_timedsend, u64 descriptor, u64 buffer, u64 size, u64 priority, u64 deadline) {
    bool expired = TRY((u32)priority >= PRIORITIES ? -EINVAL : call_expires_at(deadline));
    struct file *file = FILE_OF_CALL(descriptor);
    if (file->kind != &queue_kind || !is_writable(file))
        return -EBADF;
    struct message_queue *queue = queue_of(file);
    TRY(size > (u64)queue->largest             ? -EMSGSIZE
        : space_touch(buffer, size, PROT_READ) ? 0
                                               : -EFAULT);
    if (is_full(queue))
        return wait(file, expired);
    struct letter *letter = allocate(sizeof *letter + size);
    memcpy(letter->bytes, (const void *)buffer, letter->size = size);
    if (queue->notice.process && !queue->letters.count && !tree_at(&blocked_threads, (u64)queue)) {
        hooks.signal_queue(queue->notice.process, queue->notice.signal, queue->notice.value);
        queue->notice.process = 0;
    }
    tree_insert(&queue->letters, &letter->node, PRIORITIES - (u32)priority);
    changed(queue);
    return 0;
}

SYSTEM_CALL(183, mq_timedreceive, u64 descriptor, u64 buffer, u64 room, u64 priority,
            u64 deadline) {
    bool expired = TRY(call_expires_at(deadline));
    struct file *file = FILE_OF_CALL(descriptor);
    if (file->kind != &queue_kind || !is_readable(file))
        return -EBADF;
    struct message_queue *queue = queue_of(file);
    struct letter *letter = MEMBER_AT(tree_first(&queue->letters), struct letter, node);
    if (room < (u64)queue->largest || !letter)
        return room < (u64)queue->largest ? -EMSGSIZE : wait(file, expired);
    long result = copy_out(buffer, letter->bytes, letter->size)
        ?: copy_out_if_asked(priority, &(u32){PRIORITIES - letter->node.key}, sizeof(u32)) ?: (long)letter->size;
    remove(queue, letter);
    changed(queue);
    return result;
}

SYSTEM_CALL(184, mq_notify, u64 descriptor, u64 address) {
    enum { BY_SIGNAL, SILENTLY, BY_THREAD };
    struct {
        u64 value;
        u32 signal, how;
    } asked = {};
    TRY(address ? copy_in(&asked, address, sizeof asked) : 0);
    if (asked.how >= BY_THREAD || (asked.how == BY_SIGNAL && asked.signal > SIGNALS))
        return asked.how == BY_THREAD ? refuse(EINVAL) : -EINVAL;
    struct file *file = FILE_AT(descriptor);
    if (file->kind != &queue_kind)
        return -EBADF;
    struct message_queue *queue = queue_of(file);
    if (queue->notice.process && (address || queue->notice.process != current->process->id))
        return address ? -EBUSY : 0;
    need(MODULE_PROCESS);
    queue->notice.process = address ? current->process->id : 0;
    queue->notice.signal = asked.how == SILENTLY ? 0 : asked.signal;
    queue->notice.value = asked.value;
    return 0;
}

SYSTEM_CALL(185, mq_getsetattr, u64 descriptor, u64 wanted, u64 previous) {
    struct file *file = FILE_AT(descriptor);
    if (file->kind != &queue_kind)
        return -EBADF;
    const struct message_queue *queue = queue_of(file);
    struct attributes before = {file->flags & O_NONBLOCK, queue->most, queue->largest,
                                .count = queue->letters.count},
                      asked = before;
    TRY(wanted ? copy_in(&asked, wanted, sizeof asked) : 0);
    if (asked.flags & ~O_NONBLOCK)
        return -EINVAL;
    file->flags = (file->flags & ~O_NONBLOCK) | asked.flags;
    return copy_out_if_asked(previous, &before, sizeof before);
}
