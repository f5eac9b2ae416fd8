/* poll() and select(). All who wait in them wake together, and look again. */
#include "runtime/modules/network/sockets.h"

#define SET_SIZE 1024 /* descriptors in one of select()'s sets */

static const u8 any_file;

u32 file_events(struct file *file) {
    return file->kind->poll ? file->kind->poll(file) : POLLIN | POLLOUT;
}

void wake_pollers(struct file *file) {
    if (file->polled)
        wake((u64)&any_file);
    file->polled = false;
}

static u32 look_at(struct file *file) {
    file->polled = true;
    return file_events(file);
}

static long wait_for_any(void) {
    thread_block((u64)&any_file);
    return BLOCKED_UNTIL_SIGNAL;
}

SYSTEM_CALL(73, ppoll, u64 address, u64 count, u64 timeout, u64 mask) {
    struct request {
        int descriptor;
        u16 wanted, found;
    } *requests = (struct request *)address;
    if (count > MAX_DESCRIPTORS)
        return -EINVAL;
    if (address % 4 || !space_touch(address, count * sizeof *requests, PROT_WRITE))
        return -EFAULT;
    TRY(mask_for_call(mask));
    bool expired = TRY(call_expires_after(timeout));
    long ready = 0;
    for (struct request *request = requests; request < requests + count; request++) {
        struct file *file = file_at(request->descriptor);
        request->found = file ? look_at(file) & (request->wanted | POLLERR | POLLHUP)
                         : request->descriptor < 0 ? 0
                                                   : POLLNVAL;
        ready += request->found != 0;
    }
    return ready || expired ? ready : wait_for_any();
}

SYSTEM_CALL(72, pselect6, u64 count, u64 reading, u64 writing, u64 failing, u64 timeout,
            u64 mask_argument) {
    const u64 addresses[] = {reading, writing, failing};
    static const u32 events[] = {POLLIN | POLLHUP | POLLERR, POLLOUT | POLLERR, POLLPRI};
    u8 sets[COUNT_OF(addresses)][SET_SIZE / 8] = {0};
    u64 mask = 0;
    if ((int)count < 0)
        return -EINVAL;
    count = min((u32)count, SET_SIZE);
    if (mask_argument)
        TRY(copy_in(&mask, mask_argument, sizeof mask));
    TRY(mask_for_call(mask));
    bool expired = TRY(call_expires_after(timeout));
    long ready = 0, size = align_up(count, 64) / 8;
    for (unsigned set = 0; set < COUNT_OF(sets); set++) {
        if (addresses[set])
            TRY(copy_in(sets[set], addresses[set], size));
        for (u64 number = 0; addresses[set] && number < count; number++) {
            u8 *byte = &sets[set][number / 8], bit = 1 << number % 8;
            if (*byte & bit && look_at(FILE_AT(number)) & events[set])
                ready++;
            else
                *byte &= ~bit;
        }
    }
    if (!ready && !expired)
        return wait_for_any();
    for (unsigned set = 0; set < COUNT_OF(sets); set++)
        TRY(copy_out_if_asked(addresses[set], sets[set], size));
    return ready;
}
