/* Linux's own asynchronous input and output. As there for a file in memory, a request is carried
 * out as it is submitted. */
#include "runtime/modules/vfs/inodes.h"

#define MOST_EVENTS 65536

struct completion {
    struct link link;
    struct {
        u64 data, request;
        long result, unused;
    } event;
};

/* libaio looks for a ring at the context's address, and makes the call when it finds none. */
struct context {
    struct node node; /* by that address */
    u64 space, room;
    struct list completions;
};

static struct tree contexts;

static struct context *context_at(u64 address) {
    each_member_at(struct context, context, &contexts, node, address) {
        if (context->space == current->space->serial)
            return context;
    }
    return NULL;
}

SYSTEM_CALL(0, io_setup, u64 count, u64 address) {
    u64 page;
    TRY(copy_in(&page, address, sizeof page));
    if (page || (u32)count - 1 >= MOST_EVENTS)
        return page || !(u32)count ? -EINVAL : -EAGAIN;
    page = space_find(PAGE_SIZE, PAGE_SIZE, 0);
    TRY(page ? copy_out(address, &page, sizeof page) : -ENOMEM);
    space_map((struct area){.start = page, .end = page + PAGE_SIZE, .protection = PROT_READ});
    struct context *context = allocate(sizeof *context);
    *context = (struct context){.space = current->space->serial, .room = (u32)count};
    tree_insert(&contexts, &context->node, page);
    return 0;
}

SYSTEM_CALL(1, io_destroy, u64 address) {
    struct context *context = context_at(address);
    if (!context)
        return -EINVAL;
    each_linked(struct completion, completion, &context->completions, link)
        release(completion, sizeof *completion);
    space_unmap(address, address + PAGE_SIZE);
    tree_remove(&contexts, &context->node);
    wake((u64)context);
    release(context, sizeof *context);
    return 0;
}

static long submit(struct context *context, u64 address) {
    enum { READ, WRITE, SYNC, SYNC_DATA, READ_VECTORS = 7, WRITE_VECTORS, TELLS_EVENTFD = 1 };
    struct {
        u64 data;
        u32 key, flags;
        u16 operation, priority;
        u32 descriptor;
        u64 buffer, size;
        long offset;
        u64 reserved;
        u32 options, eventfd;
    } asked;
    TRY(copy_in(&asked, address, sizeof asked)
            ?: asked.reserved || asked.offset < 0 ? -EINVAL
           : context->room                        ? 0
                                                  : -EAGAIN);
    struct file *file = FILE_AT(asked.descriptor),
                *told = asked.options & TELLS_EVENTFD ? FILE_AT(asked.eventfd) : NULL;
    bool has_vectors = asked.operation == READ_VECTORS || asked.operation == WRITE_VECTORS;
    bool syncs = asked.operation == SYNC || asked.operation == SYNC_DATA;
    if (!file->kind->seek || (asked.operation > SYNC_DATA && !has_vectors))
        return refuse(EINVAL);
    TRY(told && told->kind != &event_kind ? -EINVAL : 0);
    struct file_request request = {asked.operation == WRITE || asked.operation == WRITE_VECTORS,
                                   has_vectors, true, asked.offset, asked.flags};
    long result = syncs ? file_sync(file)
                        : serve_request(asked.descriptor, asked.buffer, asked.size, request);
    TRY(result == -EBADF ? result : 0);
    struct completion *completion = allocate(sizeof *completion);
    *completion = (struct completion){.event = {asked.data, address, .result = result}};
    list_append(&context->completions, &completion->link);
    context->room--;
    wake((u64)context);
    if (told)
        count_event(told);
    return 0;
}

SYSTEM_CALL(2, io_submit, u64 address, long count, u64 requests) {
    struct context *context = context_at(address);
    if (!context || count < 0)
        return -EINVAL;
    for (long done = 0; done < count; done++) {
        u64 request;
        long error = copy_in(&request, requests + done * sizeof request, sizeof request)
                         ?: submit(context, request);
        if (error)
            return done ?: error;
    }
    return count;
}

/* Every request is already complete. */
SYSTEM_CALL(3, io_cancel, void) { return -EINVAL; }

SYSTEM_CALL(4, io_getevents, u64 address, long least, long most, u64 events, u64 timeout) {
    struct context *context = context_at(address);
    bool expired =
        TRY(!context || least < 0 || least > most ? -EINVAL : call_expires_after(timeout));
    long done = current->progress;
    each_linked(struct completion, completion, &context->completions, link) {
        if (done == most)
            break;
        TRY(copy_out(events + done++ * sizeof completion->event, &completion->event,
                     sizeof completion->event));
        list_remove(&context->completions, &completion->link);
        release(completion, sizeof *completion);
        context->room++;
    }
    if (done >= least || expired || (done && signals_due(current)))
        return done;
    current->progress = done;
    thread_block((u64)context);
    return BLOCKED_UNTIL_SIGNAL;
}

SYSTEM_CALL(292, io_pgetevents, u64 address, long least, long most, u64 events, u64 timeout,
            u64 mask_argument) {
    u64 mask = 0;
    TRY(mask_argument ? copy_in(&mask, mask_argument, sizeof mask) : 0);
    return mask_for_call(mask) ?: sys_io_getevents(address, least, most, events, timeout);
}

/* As when Linux has it turned off, which containers usually do. */
ALSO_SERVES(privileged, 425, io_uring_setup);
ALSO_SERVES(privileged, 426, io_uring_enter);
ALSO_SERVES(privileged, 427, io_uring_register);
