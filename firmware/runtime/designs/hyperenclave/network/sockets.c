/* With PEER_BY_SOCKETS, the enclave's TCP sockets are Linux's, and a call on one is an OCALL. */
#include "runtime/modules/network/sockets.h"

#include "runtime/designs/hyperenclave/ocalls.h"
#include "runtime/loading/modules.h"

#define WINDOW (RUNTIME_BASE + (1UL << 34)) /* onto the whole marshalling buffer */
#define DATA ((u8 *)(WINDOW + EDGE_RESERVED))
#define LARGEST_ADDRESS 128
#define ENDED (POLLRDHUP | POLLHUP | POLLERR)

enum socket_call {
    BIND = 200,
    LISTEN,
    ACCEPT,
    CONNECT,
    GETSOCKNAME,
    GETPEERNAME,
    SETSOCKOPT = 208,
    GETSOCKOPT,
    SHUTDOWN,
    ACCEPT4 = 242
};

/* Of `shell`, only the file and the family are in use. */
struct host_socket {
    struct socket shell;
    struct node by_name;
    u32 events;     /* as the host last told of them, less what a call has used up */
    bool is_unsure; /* a call may have taken all that there was to read */
};

static const struct file_kind host_socket_kind;
static struct tree sockets;
static u64 data_size;

static long ask_of(const struct host_socket *socket, enum service service, u64 size, u64 detail) {
    return ocall(service, socket->by_name.key, size, detail);
}

static struct file *adopt(u64 name, enum domain family, u64 flags, u32 events) {
    struct host_socket *socket = file_new(&host_socket_kind, O_RDWR | (flags & O_NONBLOCK));
    socket->shell.family = family;
    socket->events = events;
    tree_insert(&sockets, &socket->by_name, name);
    return &socket->shell.file;
}

static void take_events(void) {
    volatile struct marshalling *buffer = (void *)WINDOW;
    u64 added = __atomic_load_n(&buffer->events_added, __ATOMIC_ACQUIRE);
    for (u64 left = min(added - buffer->events_taken, MOST_EVENTS); left; left--) {
        struct socket_event event = buffer->events[(added - left) % MOST_EVENTS];
        struct host_socket *socket =
            MEMBER_AT(tree_at(&sockets, event.socket), struct host_socket, by_name);
        if (socket) {
            socket->events = (u16)event.events;
            socket->is_unsure = false;
            file_announce(&socket->shell.file, socket->events);
        }
    }
    __atomic_store_n(&buffer->events_taken, added, __ATOMIC_RELEASE);
}

static u32 poll_host_socket(struct file *file) {
    struct host_socket *socket = (struct host_socket *)file;
    if (socket->is_unsure)
        socket->events = (u16)ask_of(socket, SERVICE_POLL, 0, 0);
    socket->is_unsure = false;
    return socket->events;
}

/* Linux tells of an event once, so what is left of it has to be worked out. */
static void note_reading(struct host_socket *socket, bool drained) {
    socket->is_unsure = !drained || socket->events & POLLERR;
    if (drained && !(socket->events & ENDED))
        socket->events &= ~READABLE;
}

static long move(struct host_socket *socket, enum service service, u64 size, u32 flags) {
    return ocall_moving(service, socket->by_name.key, size, flags);
}

static long receive(struct host_socket *socket, struct transfer *transfer) {
    u32 flags = transfer->flags & (MSG_OOB | MSG_PEEK);
    bool wants_all = transfer->flags & MSG_WAITALL && !flags;
    while (transfer->left) {
        u64 size = min(transfer->left, data_size);
        long moved = move(socket, SERVICE_READ, size, flags);
        note_reading(socket, moved == -EAGAIN || (!flags && moved > 0 && (u64)moved < size));
        TRY(moved < 0 ? moved : transfer_copy(transfer, DATA, moved));
        if (!moved || !wants_all)
            break;
    }
    return 0;
}

static long send(struct host_socket *socket, struct transfer *transfer) {
    while (transfer->left) {
        u64 size = min(transfer->left, data_size);
        struct transfer copied = *transfer; /* since Linux may take only a part */
        TRY(transfer_copy(&copied, DATA, size));
        long moved = move(socket, SERVICE_WRITE, size, transfer->flags & (MSG_OOB | MSG_MORE));
        socket->is_unsure |= moved < 0 && moved != -EAGAIN;
        if (moved < (long)size)
            socket->events &= ~WRITABLE;
        transfer_skip(transfer, TRY(moved));
        if (moved < (long)size)
            return -EAGAIN;
    }
    return 0;
}

static long transfer_host_socket(struct transfer *transfer) {
    return (transfer->writing ? send : receive)((struct host_socket *)transfer->file, transfer);
}

static long control_host_socket(struct file *file, u32 request, u64 address) {
    if (request != FIONREAD && request != TIOCOUTQ)
        return control_interface(request, address);
    int count = TRY(ask_of((struct host_socket *)file, SERVICE_CONTROL, 0, request));
    return copy_out(address, &count, sizeof count);
}

static void close_host_socket(struct file *file) {
    struct host_socket *socket = (struct host_socket *)file;
    ask_of(socket, SERVICE_CLOSE, 0, 0);
    tree_remove(&sockets, &socket->by_name);
}

static const struct file_kind host_socket_kind = {S_IFSOCK,
                                                  sizeof(struct host_socket),
                                                  .poll = poll_host_socket,
                                                  .transfer = transfer_host_socket,
                                                  .ioctl = control_host_socket,
                                                  .close = close_host_socket};

/* For a call that takes an address or an option. */
static long give(const struct host_socket *socket, enum service service, struct vector bytes,
                 u64 detail) {
    u32 size = bytes.size;
    TRY(size > OCALL_BYTES ? -EINVAL : copy_in(OCALL_BUFFER->bytes, bytes.buffer, size));
    TRY(ask_of(socket, service, size, detail));
    return 0;
}

/* What the latest OCALL left, as far as the program has room for it; and then its size. */
static long pass_back(u64 place, u64 size_address) {
    int size = min(((volatile struct ocall_buffer *)OCALL_BUFFER)->size, OCALL_BYTES), room;
    TRY(copy_in(&room, size_address, sizeof room) ?: room < 0 ? -EINVAL : 0);
    return copy_out(place, OCALL_BUFFER->bytes, min(room, size))
               ?: copy_out(size_address, &size, sizeof size);
}

static long get_option(struct host_socket *socket, u64 option, u64 place, u64 size_address) {
    int room;
    TRY(copy_in(&room, size_address, sizeof room) ?: room < 0 ? -EINVAL : 0);
    TRY(ask_of(socket, SERVICE_GET_OPTION, min(room, OCALL_BYTES), option));
    socket->is_unsure |= socket->events & POLLERR; /* which SO_ERROR clears */
    return pass_back(place, size_address);
}

/* Asked again, Linux says how the connection went. */
static long connect(struct host_socket *socket, struct vector name) {
    struct file *file = &socket->shell.file;
    long result = give(socket, SERVICE_CONNECT, name, 0);
    socket->is_unsure = true;
    if ((result != -EINPROGRESS && result != -EALREADY) || file->flags & O_NONBLOCK)
        return result;
    result = transfer_ended(&(struct transfer){file, .writing = true}, -EAGAIN);
    return result == -EAGAIN ? -EINPROGRESS : result;
}

static long accept(struct host_socket *listener, u64 place, u64 size_address, u64 flags) {
    long name = ask_of(listener, SERVICE_ACCEPT, LARGEST_ADDRESS, 0);
    note_reading(listener, name == -EAGAIN);
    if (name < 0)
        return transfer_ended(&(struct transfer){.file = &listener->shell.file}, name);
    struct file *file = adopt(name, listener->shell.family, flags, WRITABLE);
    long error = place ? pass_back(place, size_address) : 0;
    if (!error)
        return descriptor_add(file, flags);
    file_drop(file);
    return error;
}

static long serve(struct host_socket *socket, enum socket_call call, const u64 *argument) {
    struct vector name = {argument[1], argument[2]};
    u64 option = argument[1] << 32 | (u32)argument[2];
    switch (call) {
    case BIND: return give(socket, SERVICE_BIND, name, 0);
    case CONNECT: return connect(socket, name);
    case ACCEPT:
    case ACCEPT4: return accept(socket, argument[1], argument[2], call == ACCEPT ? 0 : argument[3]);
    case GETSOCKNAME:
    case GETPEERNAME:
        TRY(ask_of(socket, call == GETSOCKNAME ? SERVICE_OWN_NAME : SERVICE_PEER_NAME,
                   LARGEST_ADDRESS, 0));
        return pass_back(argument[1], argument[2]);
    case SETSOCKOPT:
        return give(socket, SERVICE_SET_OPTION, (struct vector){argument[3], argument[4]}, option);
    case GETSOCKOPT: return get_option(socket, option, argument[3], argument[4]);
    default:
        socket->is_unsure = true;
        TRY(ask_of(socket, call == LISTEN ? SERVICE_LISTEN : SERVICE_SHUTDOWN, 0, argument[1]));
        return 0;
    }
}

/* The enclave does the waiting, and so keeps the time limits. */
bool design_socket_call(struct socket *socket, long *result) {
    const u64 *argument = cpu->frame.a;
    if ((argument[7] == SETSOCKOPT || argument[7] == GETSOCKOPT) &&
        is_time_limit(argument[1], argument[2]))
        return false;
    *result = serve((struct host_socket *)socket, argument[7], argument);
    return true;
}

bool design_starts_sockets(void) {
    if (launch.has_peer != PEER_BY_SOCKETS)
        return false;
    u64 size = min(marshalling.size, MEGAPAGE_SIZE);
    map_marshalling(0, WINDOW, size);
    data_size = size - EDGE_RESERVED;
    hooks.receive = take_events;
    return true;
}

long design_tcp_socket(enum domain family, u64 flags) {
    TRY(descriptor_free(0));
    u64 name = TRY(ocall(SERVICE_SOCKET, family, 0, 0));
    return descriptor_add(adopt(name, family, flags, WRITABLE | POLLHUP), flags);
}
