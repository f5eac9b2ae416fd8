/* Messages between normal guests, which the hypervisor copies. A listener's lock guards its
 * channels and keeps its memory from being freed. */
#include "host/builtin/kernel/harts.h"
#include "host/designs/vm/normal.h"

struct channel {
    struct channel *next;
    u64 sender, inbox, ring_size, added;
};

static struct channel slots[4 * MAX_GUESTS] __attribute__((section(".bss.uncleared")));
static u64 slots_used;

static struct channel *find(const struct normal_guest *listener, u64 sender) {
    struct channel *channel = listener->channels;
    while (channel && channel->sender != sender)
        channel = channel->next;
    return channel;
}

static struct guest_address in(const struct normal_guest *guest, u64 address) {
    return (struct guest_address){guest->root, address};
}

static struct guest_address in_host(const void *place) {
    return (struct guest_address){0, (u64)place};
}

static long listen(struct normal_guest *listener, u64 sender, u64 inbox, u64 ring_size) {
    if (!is_power_of_two(ring_size) || inbox % sizeof(u64))
        return SBI_INVALID_PARAMETER;
    if (find(listener, sender))
        return SBI_ALREADY_AVAILABLE;
    if (!normal_copy(listener, in(listener, inbox), in_host(&(struct inbox){0}),
                     sizeof(struct inbox)))
        return SBI_INVALID_ADDRESS;
    u64 slot = __atomic_fetch_add(&slots_used, 1, __ATOMIC_RELAXED);
    if (slot >= COUNT_OF(slots))
        return SBI_FAILED;
    slots[slot] = (struct channel){listener->channels, sender, inbox, ring_size, 0};
    listener->channels = &slots[slot];
    return SBI_OK;
}

static long send(struct normal_guest *sender, struct normal_guest *listener, u64 message,
                 u64 size) {
    struct channel *channel = listener->exited ? NULL : find(listener, sender->id);
    if (!channel || size > channel->ring_size)
        return channel ? SBI_INVALID_PARAMETER : SBI_DENIED;
    u64 taken = 0, ring = channel->inbox + sizeof(struct inbox), added = channel->added + size;
    u64 offset = channel->added % channel->ring_size,
        first = min(size, channel->ring_size - offset);
    if (!normal_copy(sender, in_host(&taken), in(listener, channel->inbox + sizeof added),
                     sizeof taken))
        return SBI_INVALID_ADDRESS;
    if (added - taken > channel->ring_size)
        return SBI_INVALID_STATE;
    if (!normal_copy(sender, in(listener, ring + offset), in(sender, message), first) ||
        !normal_copy(sender, in(listener, ring), in(sender, message + first), size - first))
        return SBI_INVALID_ADDRESS;
    fence_all();
    normal_copy(sender, in(listener, channel->inbox), in_host(&added), sizeof added);
    channel->added = added;
    return SBI_OK;
}

long normal_channel_call(struct normal_guest *caller, u64 function, const u64 *argument) {
    if (argument[0] > normal_guest_count() || argument[0] == caller->id)
        return SBI_INVALID_PARAMETER;
    bool sends = function == CALL_CHANNEL_SEND;
    struct normal_guest *listener = sends ? normal_guest_of(argument[0]) : caller;
    spin_lock(&listener->locked);
    long error = sends ? send(caller, listener, argument[1], argument[2])
                       : listen(listener, argument[0], argument[1], argument[2]);
    spin_unlock(&listener->locked);
    if (sends && !error && listener->id)
        normal_interrupt(listener, 0);
    return error;
}
