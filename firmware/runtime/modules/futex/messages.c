/* System V's message queues. */
#include "runtime/modules/futex/ipc.h"

#define LARGEST_MESSAGE 8192
#define LARGEST_QUEUE 16384

enum { MSG_NOERROR = 010000, MSG_EXCEPT = 020000, MSG_COPY = 040000 };

struct message_queue {
    struct ipc_entry entry;
    struct queue_state {
        struct ipc_permissions permissions;
        long sent, received, changed;
        u64 bytes, count, room;
        u32 last_sender, last_receiver;
        u64 unused[2];
    } state;
    struct tree in_order, by_type;
};

struct message {
    struct node in_order, by_type;
    u64 size;
    long type;
    u8 text[];
};

static struct ipc_table queues;

SYSTEM_CALL(186, msgget, u64 key, u64 flags) {
    struct ipc_entry *found;
    TRY(ipc_look_up(&queues, key, flags, &found));
    if (found)
        return found->by_id.key;
    struct message_queue *queue = allocate(sizeof *queue);
    queue->state.room = LARGEST_QUEUE;
    queue->state.changed = ipc_now();
    return ipc_add(&queues, &queue->entry, &queue->state.permissions, key, flags);
}

static long wait_on(struct message_queue *queue) {
    thread_block((u64)queue);
    return BLOCKED_UNTIL_SIGNAL;
}

SYSTEM_CALL(189, msgsnd, u64 id, u64 address, u64 size, u64 flags) {
    long type;
    TRY(copy_in(&type, address, sizeof type));
    if (size > LARGEST_MESSAGE || type < 1)
        return -EINVAL;
    if (!space_touch(address, sizeof type + size, PROT_READ))
        return -EFAULT;
    struct message_queue *queue = IPC_AT(&queues, id);
    if (max(queue->state.bytes + size, queue->state.count + 1) > queue->state.room)
        return flags & IPC_NOWAIT ? -EAGAIN : wait_on(queue);
    struct message *message = try_allocate(sizeof *message + size);
    if (!message)
        return -ENOMEM;
    message->size = size;
    memcpy(&message->type, (const void *)address, sizeof type + size);
    tree_insert(&queue->in_order, &message->in_order, 0);
    tree_insert(&queue->by_type, &message->by_type, type);
    queue->state.bytes += size;
    queue->state.count++;
    queue->state.sent = ipc_now();
    queue->state.last_sender = current->process->id;
    wake((u64)queue);
    return 0;
}

static struct message *choose(const struct message_queue *queue, long type, bool any_other) {
    if (type < 0) {
        struct message *least = MEMBER_AT(tree_first(&queue->by_type), struct message, by_type);
        return least && -least->type >= type ? least : NULL;
    }
    if (type && !any_other)
        return MEMBER_AT(tree_at(&queue->by_type, type), struct message, by_type);
    each_member(struct message, message, &queue->in_order, in_order) {
        if (message->type != type)
            return message;
    }
    return NULL;
}

static void discard(struct message_queue *queue, struct message *message) {
    tree_remove(&queue->in_order, &message->in_order);
    tree_remove(&queue->by_type, &message->by_type);
    queue->state.bytes -= message->size;
    queue->state.count--;
    release(message, sizeof *message + message->size);
}

SYSTEM_CALL(188, msgrcv, u64 id, u64 address, u64 size, long type, u64 flags) {
    if ((long)size < 0 || flags & MSG_COPY)
        return (long)size < 0 ? -EINVAL : refuse(ENOSYS);
    struct message_queue *queue = IPC_AT(&queues, id);
    struct message *message = choose(queue, type, flags & MSG_EXCEPT);
    if (!message)
        return flags & IPC_NOWAIT ? -ENOMSG : wait_on(queue);
    if (message->size > size && !(flags & MSG_NOERROR))
        return -E2BIG;
    size = min(size, message->size);
    long error = copy_out(address, &message->type, sizeof type + size);
    discard(queue, message);
    queue->state.received = ipc_now();
    queue->state.last_receiver = current->process->id;
    wake((u64)queue);
    return error ?: (long)size;
}

/* A struct msginfo. Linux uses only the three limits, and for MSG_INFO adds what is in use. */
static long tell_limits(u64 address) {
    struct {
        u32 queues, messages, largest_message, largest_queue, most_queues, unused, bytes,
            also_unused;
    } info = {queues.ids.count, 0, LARGEST_MESSAGE, LARGEST_QUEUE, .most_queues = MOST_IPC_OBJECTS};
    each_member(struct message_queue, queue, &queues.ids, entry.by_id) {
        info.messages += queue->state.count;
        info.bytes += queue->state.bytes;
    }
    return ipc_tell(&queues, address, &info, sizeof info);
}

SYSTEM_CALL(187, msgctl, u64 id, u64 command, u64 address) {
    enum { MSG_STAT = 11, MSG_INFO, MSG_STAT_ANY };
    if ((u32)command == IPC_INFO || (u32)command == MSG_INFO)
        return tell_limits(address);
    if ((u32)command == MSG_STAT || (u32)command == MSG_STAT_ANY)
        return sys_msgctl(id, IPC_STAT, address) ?: (int)id;
    if ((u32)command > IPC_STAT)
        return -EINVAL;
    struct message_queue *queue = IPC_AT(&queues, id);
    if ((u32)command == IPC_STAT)
        return copy_out(address, &queue->state, sizeof queue->state);
    if ((u32)command == IPC_RMID) {
        each_member(struct message, message, &queue->in_order, in_order) discard(queue, message);
        ipc_remove(&queues, &queue->entry);
        release(queue, sizeof *queue);
        return 0;
    }
    struct queue_state asked;
    TRY(copy_in(&asked, address, sizeof asked));
    if (asked.room > LARGEST_QUEUE)
        return privileged();
    queue->state.room = asked.room;
    queue->state.changed = ipc_now();
    wake((u64)queue);
    return ipc_set(&queue->state.permissions, address);
}
