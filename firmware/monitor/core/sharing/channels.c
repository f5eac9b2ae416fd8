#include "monitor/core/sharing/channels.h"

#include "monitor/core/lifecycle/threads.h"
#include "monitor/core/memory/copy.h"
#include "monitor/core/pool.h"
#include "monitor/core/support/log.h"

#define MAX_CHANNELS (4 * MAX_ENCLAVES)

COUNTER(messages, "channels.messages");
COUNTER(bytes, "channels.bytes");

struct channel {
    struct link heard, told; /* in the listener's list, and the sender's */
    struct enclave *listener, *sender;
    struct inbox *inbox;
    u64 ring_size;
    u64 added; /* the listener can rewrite the inbox's own count */
};

static struct channel slots[MAX_CHANNELS] __attribute__((section(".bss.uncleared")));
static u64 slots_used;
static struct link free_slots, host_hears, host_tells;

static struct link *hears(struct enclave *party) { return party ? &party->hears : &host_hears; }
static struct link *tells(struct enclave *party) { return party ? &party->tells : &host_tells; }
static struct channel *heard_by(struct link *link) {
    return member_of(link, struct channel, heard);
}
static struct channel *told_by(struct link *link) { return member_of(link, struct channel, told); }

void channels_begin(struct enclave *enclave) {
    list_init(hears(enclave));
    list_init(tells(enclave));
}

void channels_init(void) {
    list_init(&free_slots);
    channels_begin(NULL);
}

/* Goes along both parties' lists in step, so that the shorter sets the cost. */
static struct channel *find(struct enclave *listener, struct enclave *sender) {
    for (struct link *in = hears(listener)->next, *out = tells(sender)->next;
         in != hears(listener) && out != tells(sender); in = in->next, out = out->next) {
        if (heard_by(in)->sender == sender)
            return heard_by(in);
        if (told_by(out)->listener == listener)
            return told_by(out);
    }
    return NULL;
}

static void close(struct channel *channel) {
    list_remove(&channel->heard);
    list_remove(&channel->told);
    list_append(&free_slots, &channel->heard);
}

void channels_end(struct enclave *enclave) {
    while (!list_is_empty(&enclave->hears))
        close(heard_by(enclave->hears.next));
    while (!list_is_empty(&enclave->tells))
        close(told_by(enclave->tells.next));
}

static struct span memory_of(const struct channel *channel) {
    return (struct span){(u64)channel->inbox, sizeof(struct inbox) + channel->ring_size};
}

void channels_close_within(struct enclave *listener, struct span span) {
    for (struct link *link = hears(listener)->next, *next; link != hears(listener); link = next) {
        next = link->next;
        if (overlap(memory_of(heard_by(link)), span))
            close(heard_by(link));
    }
}

struct span with_rings(const struct enclave *listener, struct span span) {
    for (struct link *link = listener->hears.next; link != &listener->hears; link = link->next)
        if (overlap(memory_of(heard_by(link)), span))
            span = join(span, memory_of(heard_by(link)));
    return span;
}

void channels_move(struct enclave *listener, u64 (*moved)(const struct enclave *, u64 address)) {
    for (struct link *link = listener->hears.next; link != &listener->hears; link = link->next)
        heard_by(link)->inbox = (struct inbox *)moved(listener, (u64)heard_by(link)->inbox);
}

static struct channel *take_slot(void) {
    if (list_is_empty(&free_slots))
        return slots_used < COUNT_OF(slots) ? &slots[slots_used++] : NULL;
    struct channel *channel = heard_by(free_slots.next);
    list_remove(&channel->heard);
    return channel;
}

long channel_listen(struct enclave *listener, struct enclave *sender, u64 inbox, u64 ring_size) {
    if (listener == sender || !is_power_of_two(ring_size))
        return SBI_INVALID_PARAMETER;
    if (inbox % sizeof(u64) ||
        !may_use(listener, (struct span){inbox, sizeof(struct inbox) + ring_size}))
        return SBI_INVALID_ADDRESS;
    if (find(listener, sender))
        return SBI_ALREADY_AVAILABLE;
    struct channel *channel = take_slot();
    if (!channel)
        return SBI_FAILED;
    if (!copy_named((struct named){listener, inbox}, in_monitor(&(struct inbox){0}),
                    sizeof(struct inbox))) {
        list_append(&free_slots, &channel->heard);
        return SBI_INVALID_ADDRESS;
    }
    *channel = (struct channel){.listener = listener,
                                .sender = sender,
                                .inbox = (struct inbox *)inbox,
                                .ring_size = ring_size};
    list_append(hears(listener), &channel->heard);
    list_append(tells(sender), &channel->told);
    return SBI_OK;
}

static bool add_to_ring(const struct channel *channel, struct span message) {
    const struct enclave *listener = channel->listener, *sender = channel->sender;
    u64 ring = (u64)channel->inbox->ring, offset = channel->added & (channel->ring_size - 1);
    u64 first = min(message.size, channel->ring_size - offset);
    return copy_named((struct named){listener, ring + offset}, (struct named){sender, message.base},
                      first) &&
           copy_named((struct named){listener, ring}, (struct named){sender, message.base + first},
                      message.size - first) &&
           store_count(listener, &channel->inbox->added, channel->added + message.size);
}

long channel_send(struct enclave *sender, struct enclave *listener, struct span message) {
    if (!may_use(sender, message))
        return SBI_INVALID_ADDRESS;
    struct channel *channel = find(listener, sender);
    if (!channel || (listener && listener->state == ENCLAVE_EXITED))
        return SBI_DENIED;
    if (message.size > channel->ring_size)
        return SBI_INVALID_PARAMETER;
    /* Whatever the listener says it has taken, the copy stays inside its ring. */
    u64 taken;
    if (!load_count(listener, &channel->inbox->taken, &taken))
        return SBI_INVALID_ADDRESS;
    if (channel->added - taken > channel->ring_size - message.size)
        return SBI_INVALID_STATE;
    if (!add_to_ring(channel, message))
        return SBI_INVALID_ADDRESS;
    channel->added += message.size;
    messages.value++;
    bytes.value += message.size;
    if (listener)
        thread_interrupt(&listener->first_thread);
    else
        host_interrupt();
    return SBI_OK;
}

long channel_stop(struct enclave *listener, struct enclave *sender) {
    struct channel *channel = find(listener, sender);
    if (!channel)
        return SBI_INVALID_PARAMETER;
    close(channel);
    return SBI_OK;
}
