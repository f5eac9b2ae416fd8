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

static void watch(const struct application *application, int descriptor, u32 events, u64 handle) {
    struct epoll_event event = {events | EPOLLET, {.u64 = handle}};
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

/* One that has no connection yet would report that it has hung up. */
static long start_watching(const struct application *application, long handle, long result) {
    int error = errno;
    if (result >= 0 || error == EINPROGRESS)
        watch(application, descriptor_of(application, handle), ALL_EVENTS, handle);
    errno = error;
    return result;
}

/* Gives what Linux's call does. */
static long call_on(struct application *application, enum service service, long handle,
                    socklen_t *size) {
    int socket = descriptor_of(application, handle), count;
    if (socket < 0)
        return socket;
    u64 detail = application->buffer->ocall.detail;
    int number = (int)detail, level = (int)(detail >> 32);
    void *bytes = application->buffer->ocall.bytes,
         *data = (u8 *)application->buffer + EDGE_RESERVED;
    struct pollfd polled = {socket, ALL_EVENTS, 0};
    switch (service) {
    case SERVICE_BIND: return bind(socket, bytes, *size);
    case SERVICE_CONNECT: return start_watching(application, handle, connect(socket, bytes, *size));
    case SERVICE_LISTEN: return start_watching(application, handle, listen(socket, number));
    case SERVICE_ACCEPT:
        handle = handle_for(application, accept4(socket, bytes, size, NEVER_BLOCKING));
        return handle < 0 ? handle : start_watching(application, handle, handle);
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
    default: return errno = ENOSYS, -1;
    }
}

long serve_socket(struct application *application, enum service service, u64 argument, u64 size) {
    bool has_data = service == SERVICE_READ || service == SERVICE_WRITE;
    if (!application->network ||
        size > (has_data ? settings.hyperenclave.buffer - EDGE_RESERVED : OCALL_BYTES))
        return errno = EINVAL, -1;
    if (service == SERVICE_SOCKET) {
        int family = argument == AF_INET6 ? AF_INET6 : AF_INET;
        return setns(application->network, CLONE_NEWNET)
                   ?: handle_for(application, socket(family, SOCK_STREAM | NEVER_BLOCKING, 0));
    }
    socklen_t changed = size;
    long result = call_on(application, service, (long)argument, &changed);
    application->buffer->ocall.size = changed;
    return result;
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
