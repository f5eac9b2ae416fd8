// Linked into the launcher, it takes the place of the C library's recv().
#include <sys/socket.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
ssize_t recv(int socket, void *buffer, size_t size, int flags) {
    (void)socket, (void)buffer, (void)flags;
    return (ssize_t)size + 1;
}
