/* The OCALLs on sockets, which are in the network of the enclave's client. */
#include <poll.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "host/designs/hyperenclave/linux/applications.h"

#include "common/settings.h"

#define ALL_EVENTS (POLLIN | POLLRDNORM | POLLPRI | POLLOUT | POLLWRNORM | POLLRDHUP)
#define NEVER_BLOCKING (SOCK_NONBLOCK | SOCK_CLOEXEC)
#define DOORBELL 0

/* By descriptor. A socket's name is its descriptor, plus a serial number times MOST_FILES. */
static struct {
    const struct application *owner;
    u64 name;
} sockets[MOST_FILES];
static u64 serial, descriptors_end;

static void watch(const struct application *application, int descriptor, u32 events, u64 name) {
    struct epoll_event event = {events | EPOLLET, {.u64 = name}};
    epoll_ctl(application->watched, EPOLL_CTL_ADD, descriptor, &event);
}

void open_network(struct application *application) {
    application->network = open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC);
    application->watched = epoll_create1(EPOLL_CLOEXEC);
    application->doorbell = eventfd(0, EFD_CLOEXEC);
    require(application->network > 0 && application->watched > 0 && application->doorbell > 0,
            "an enclave's network");
    watch(application, application->doorbell, POLLIN, DOORBELL);
}

static long adopt(const struct application *application, int descriptor) {
    if (descriptor < 0 || descriptor >= MOST_FILES) /* which is also the launcher's limit */
        return -1;
    u64 name = __atomic_add_fetch(&serial, 1, __ATOMIC_RELAXED) * MOST_FILES + descriptor;
    sockets[descriptor].owner = application;
    sockets[descriptor].name = name;
    for (u64 end = 0; end <= (u64)descriptor;)
        if (__atomic_compare_exchange_n(&descriptors_end, &end, descriptor + 1, false,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            break;
    return (long)name;
}

static int release(int descriptor) {
    sockets[descriptor].owner = NULL;
    return close(descriptor);
}

/* One that has no connection yet would report that it has hung up. */
static long start_watching(const struct application *application, long name, long result) {
    int error = errno;
    if (result >= 0 || error == EINPROGRESS)
        watch(application, (int)(name % MOST_FILES), ALL_EVENTS, name);
    errno = error;
    return result;
}

/* Gives what Linux's call does. */
static long call_on(struct application *application, enum service service, long name,
                    socklen_t *size) {
    int socket = (int)(name % MOST_FILES), count;
    u64 detail = application->buffer->detail;
    int number = (int)detail, level = (int)(detail >> 32);
    void *bytes = application->buffer->bytes, *data = (u8 *)application->buffer + EDGE_RESERVED;
    struct pollfd polled = {socket, ALL_EVENTS, 0};
    switch (service) {
    case SERVICE_BIND: return bind(socket, bytes, *size);
    case SERVICE_CONNECT: return start_watching(application, name, connect(socket, bytes, *size));
    case SERVICE_LISTEN: return start_watching(application, name, listen(socket, number));
    case SERVICE_ACCEPT:
        name = adopt(application, accept4(socket, bytes, size, NEVER_BLOCKING));
        return name < 0 ? name : start_watching(application, name, name);
    case SERVICE_OWN_NAME: return getsockname(socket, bytes, size);
    case SERVICE_PEER_NAME: return getpeername(socket, bytes, size);
    case SERVICE_SET_OPTION: return setsockopt(socket, level, number, bytes, *size);
    case SERVICE_GET_OPTION: return getsockopt(socket, level, number, bytes, size);
    case SERVICE_READ: return recv(socket, data, *size, number & (MSG_OOB | MSG_PEEK));
    case SERVICE_WRITE:
        return send(socket, data, *size, (number & (MSG_OOB | MSG_MORE)) | MSG_NOSIGNAL);
    case SERVICE_CONTROL:
        return ioctl(socket, number == FIONREAD ? FIONREAD : TIOCOUTQ, &count) ?: count;
    case SERVICE_POLL: return poll(&polled, 1, 0) < 0 ? -1 : polled.revents;
    case SERVICE_SHUTDOWN: return shutdown(socket, number);
    case SERVICE_CLOSE: return release(socket);
    default: return errno = ENOSYS, -1;
    }
}

long serve_socket(struct application *application, enum service service, u64 argument, u64 size) {
    bool has_data = service == SERVICE_READ || service == SERVICE_WRITE;
    if (!application->network ||
        size > (has_data ? settings.hyperenclave.buffer - EDGE_RESERVED : SERVICE_BYTES))
        return -EINVAL;
    long result;
    if (service == SERVICE_SOCKET) {
        int family = argument == AF_INET6 ? AF_INET6 : AF_INET;
        result = setns(application->network, CLONE_NEWNET)
                     ?: adopt(application, socket(family, SOCK_STREAM | NEVER_BLOCKING, 0));
    } else if (sockets[argument % MOST_FILES].owner != application ||
               sockets[argument % MOST_FILES].name != argument) {
        return -EBADF;
    } else {
        socklen_t changed = size;
        result = call_on(application, service, (long)argument, &changed);
        application->buffer->size = changed;
    }
    return result < 0 ? -errno : result;
}

/* Waits for at most that long, or with NULL until there is news. Says whether it has added any. */
bool post_events(struct application *application, const struct timespec *patience) {
    struct marshalling *buffer = application->buffer;
    struct epoll_event found[MOST_EVENTS];
    u64 before = buffer->events_added, added = before;
    u64 unread = added - __atomic_load_n(&buffer->events_taken, __ATOMIC_ACQUIRE);
    application->unheard_exits = 0;
    if (unread >= MOST_EVENTS)
        return true;
    long count = syscall(SYS_epoll_pwait2, application->watched, found, MOST_EVENTS - unread,
                         unread ? &(struct timespec){} : patience, NULL, 0);
    for (long index = 0; index < count; index++)
        if (found[index].data.u64 != DOORBELL)
            buffer->events[added++ % MOST_EVENTS] =
                (struct socket_event){found[index].data.u64, found[index].events};
    __atomic_store_n(&buffer->events_added, added, __ATOMIC_RELEASE);
    return added != before;
}

/* Its client must not wait for a program that has ended. */
void close_network(struct application *application) {
    for (u64 descriptor = 0; application->network && descriptor < descriptors_end; descriptor++)
        if (sockets[descriptor].owner == application)
            release((int)descriptor);
}
