/* The sockets and files that enclaves have open. A handle is its descriptor, plus a serial number
 * times MOST_FILES. */
#include "host/designs/hyperenclave/linux/applications.h"

static struct {
    const struct application *owner;
    u64 handle;
} opened[MOST_FILES];
static u64 serial, descriptors_end;

long handle_for(const struct application *application, int descriptor) {
    if (descriptor < 0 || descriptor >= MOST_FILES) /* which is also the launcher's limit */
        return -1;
    u64 handle = __atomic_add_fetch(&serial, 1, __ATOMIC_RELAXED) * MOST_FILES + descriptor;
    opened[descriptor].owner = application;
    opened[descriptor].handle = handle;
    for (u64 end = 0; end <= (u64)descriptor;)
        if (__atomic_compare_exchange_n(&descriptors_end, &end, descriptor + 1, false,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            break;
    return (long)handle;
}

int descriptor_of(const struct application *application, u64 handle) {
    int descriptor = (int)(handle % MOST_FILES);
    if (opened[descriptor].owner == application && opened[descriptor].handle == handle)
        return descriptor;
    return errno = EBADF, -1;
}

int close_handle(int descriptor) {
    opened[descriptor].owner = NULL;
    return close(descriptor);
}

/* Its client must not wait for a program that has ended. */
void close_handles(const struct application *application) {
    for (u64 descriptor = 0; descriptor < descriptors_end; descriptor++)
        if (opened[descriptor].owner == application)
            close_handle((int)descriptor);
}
