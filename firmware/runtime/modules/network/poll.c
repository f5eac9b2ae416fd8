/* poll() and select(). A thread that has to wait leaves its mark on each file, until that changes.
 */
#include "runtime/modules/network/waiting.h"

static u64 own_mark(void) { return (u64)&current->held; }

void wake_pollers(struct file *file) {
    for (struct node *mark; (mark = file->pollers.root); release(mark, sizeof *mark)) {
        wake(mark->key);
        tree_remove(&file->pollers, mark);
    }
}

static void await(struct file *file) {
    if (file && file->kind->poll && !tree_at(&file->pollers, own_mark()))
        tree_insert(&file->pollers, allocate(sizeof(struct node)), own_mark());
}

/* Both calls tell the program how much of its time is left. */
static long end_waiting(long ready, bool expired, u64 timeout) {
    bool waits = !ready && !expired;
    if (timeout && (!waits || signals_due(current))) {
        struct linux_time left =
            time_of(current->deadline - min(ticks_now(), current->deadline), NANOSECONDS);
        copy_out(timeout, &left, sizeof left);
    }
    if (!waits)
        return ready;
    thread_block(own_mark());
    return BLOCKED_UNTIL_SIGNAL;
}

SYSTEM_CALL(73, ppoll, u64 address, u64 count, u64 timeout, u64 mask, u64 mask_size) {
    struct request {
        int descriptor;
        u16 wanted, found;
    } *requests = (struct request *)address;
    bool expired = TRY(call_expires_after(timeout));
    count = (u32)count;
    TRY(count > limit_of(RLIMIT_NOFILE) ? -EINVAL : mask_signals(mask, mask_size));
    if (address % 4 || !space_touch(address, count * sizeof *requests, PROT_WRITE))
        return -EFAULT;
    long ready = 0;
    for (struct request *request = requests; request < requests + count; request++) {
        struct file *file = file_at(request->descriptor);
        request->found = file ? file_events(file) & (request->wanted | POLLERR | POLLHUP)
                         : request->descriptor < 0 ? 0
                                                   : POLLNVAL;
        ready += request->found != 0;
    }
    for (u64 index = 0; !ready && !expired && index < count; index++)
        await(file_at(requests[index].descriptor));
    return end_waiting(ready, expired, timeout);
}

enum pass { COUNT, REPORT, AWAIT };

/* Over one of select()'s sets, which is present. Gives how many are ready, or -EBADF. */
static long look_through(u8 *set, u64 count, u32 events, enum pass pass) {
    long ready = 0;
    for (u64 number = 0; set && number < align_up(count, 64);
         number += set[number / 8] ? 1 : 8 - number % 8) {
        u8 bit = 1 << number % 8;
        if (!(set[number / 8] & bit))
            continue;
        if (number < count)
            FILE_OR_PATH_AT(number);
        struct file *file = number < count ? file_at(number) : NULL;
        if (pass == AWAIT)
            await(file);
        else if (number < count && (!file || file_events(file) & events))
            ready++;
        else if (pass == REPORT)
            set[number / 8] &= ~bit;
    }
    return ready;
}

SYSTEM_CALL(72, pselect6, u64 count, u64 reading, u64 writing, u64 failing, u64 timeout,
            u64 mask_argument) {
    const u64 sets[] = {reading, writing, failing};
    static const u32 events[] = {POLLIN | POLLHUP | POLLERR, POLLOUT | POLLERR, POLLPRI};
    struct vector mask = {};
    if (mask_argument)
        TRY(copy_in(&mask, mask_argument, sizeof mask));
    bool expired = TRY(call_expires_after(timeout));
    TRY((int)count < 0 ? -EINVAL : mask_signals(mask.buffer, mask.size));
    count = min((u32)count, descriptor_slots());
    long ready = 0;
    for (unsigned set = 0; set < COUNT_OF(sets); set++) {
        if (sets[set] && !space_touch(sets[set], align_up(count, 64) / 8, PROT_WRITE))
            return -EFAULT;
        ready += TRY(look_through((u8 *)sets[set], count, events[set], COUNT));
    }
    for (unsigned set = 0; set < COUNT_OF(sets); set++)
        look_through((u8 *)sets[set], count, events[set], ready || expired ? REPORT : AWAIT);
    return end_waiting(ready, expired, timeout);
}
