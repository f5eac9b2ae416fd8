/* Sockets: of the Unix domain, and TCP and UDP on the loopback addresses. Bytes pass straight from
 * one to another, with no packets. */
#pragma once

#include "common/messages/bridge.h"
#include "runtime/files/transfer.h"
#include "runtime/modules/extras/extras.h"
#include "runtime/modules/queue.h"

enum domain : u16 { AF_UNSPEC, AF_UNIX, AF_INET, AF_INET6 = 10, AF_NETLINK = 16, AF_PACKET };
enum socket_type : u16 { SOCK_STREAM = 1, SOCK_DGRAM, SOCK_RAW, SOCK_SEQPACKET = 5 };
enum level { SOL_IP, SOL_SOCKET, SOL_TCP = 6, SOL_UDP = 17, SOL_IPV6 = 41 };
enum socket_state { UNCONNECTED, LISTENING, CONNECTING, CONNECTED };
enum shutdown : u8 { STILL_OPEN, NO_RECEIVING, NO_SENDING, SHUT_DOWN };

/* A host is an IPv4 address, or one of three that stand for IPv6's. */
enum : u32 { ANY, ANY6, LOOPBACK6, ELSEWHERE, LOOPBACK = 0x7f000001 };
enum { LOOPBACK_INDEX = 1 };

struct address {
    u32 host;
    u16 ip_port;
    u8 path_size; /* a path's counts its NUL, and an abstract name begins with one */
    char path[109];
};

/* Those that anything here looks at. options.c keeps more after them. */
enum option {
    REUSE_ADDRESS,
    REUSE_PORT,
    SEND_BUFFER,
    RECEIVE_BUFFER,
    RECEIVE_LOW_WATER,
    URGENT_IN_LINE,
    PASS_CREDENTIALS,
    TIME_STAMP,
    ONLY_IPV6,
    PACKET_INFO,
    PACKET_INFO6,
    RECEIVE_ERRORS,
    RECEIVE_ERRORS6,
    UDP_CORK,
    TCP_CORK,
    DEFER_ACCEPT,
    BROADCAST,
    NO_DELAY,
    TYPE_OF_SERVICE,
    TIME_TO_LIVE,
    MULTICAST_TTL,
    MULTICAST_LOOP,
    HOP_LIMIT,
    TRAFFIC_CLASS,
    OPTIONS = 37
};

/* Or a stretch of a stream that was sent with descriptors, and then it has no bytes of its own. */
struct datagram {
    struct link link;
    struct address source;
    u32 destination, ip_port; /* where UDP sent it */
    u32 process, file_count;
    u8 hops, class; /* as its IP header would have them */
    struct file **files;
    u64 start, size, time;
    u8 bytes[];
};

struct socket {
    struct file file;
    enum domain family;
    enum socket_type type;
    enum socket_state state;
    enum shutdown shutdown;
    int error; /* until it is asked for */
    u32 process, peer_process;
    int options[OPTIONS];
    struct rare_options *rare; /* the extras module's, or NULL */
    struct {
        int on, seconds;
    } linger;

    struct address local, remote;
    struct node by_name;
    struct object *inode;           /* that it is bound to */
    bool chose_host, chose_ip_port; /* by bind() */
    bool connect_unanswered;        /* connect() has yet to say how it went */
    bool finished, peer_finished;   /* each side has sent all that it will */
    bool finished_first, peer_gone, is_reset;

    struct queue received;
    u64 read_so_far, urgent_end; /* places in the stream; the second is 0 if nothing is urgent */
    u64 corked;                  /* the last bytes, which their sender still holds back */
    struct timer timer;          /* ends that, or the wait of a deferred connection */
    int urgent;                  /* that byte, or -1 once it has been read */
    struct list datagrams, undelivered; /* the second are its own, for MSG_ERRQUEUE */
    u64 charge;                         /* of those, against its buffer */
    bool was_full; /* since it was last empty, so that a sender may be waiting */
    struct datagram *unfinished;

    /* A listener's connections: ready to accept, with no room in its backlog, or with no data yet
     . The senders that are connected to a Unix socket for datagrams. */
    struct list arrived, held_up, deferred, senders;
    struct socket *deferred_by;
    u32 backlog, arrived_count;
    struct link in_list;

    struct socket *peer; /* if that is on this side of the enclave's boundary */
    struct node by_link; /* or else, by what both sides call the connection */
    u64 in_flight,
        taken; /* across the boundary: sent and not yet read there; read here and not yet told */
};

/* What goes with the bytes of one call. */
struct envelope {
    struct vector name;           /* the program's: where to send */
    struct vector control;        /* the room that is left for control messages */
    const struct address *source; /* of what was received, if it is told */
    u32 flags, file_count;
    struct file **files; /* to send */
    u32 source_host;     /* from control messages: each is 0 unless chosen */
    u16 hops, class;     /* 1 + the value */
};

static inline struct socket *socket_of(struct file *file) { return (struct socket *)file; }
static inline bool is_multicast(u32 host) { return host >> 28 == 0xe; }
static inline bool is_unix(const struct socket *socket) { return socket->family == AF_UNIX; }
static inline bool is_ip(const struct socket *socket) {
    return socket->family == AF_INET || socket->family == AF_INET6;
}
static inline bool is_tcp(const struct socket *socket) {
    return is_ip(socket) && socket->type == SOCK_STREAM;
}
static inline bool has_connections(const struct socket *socket) {
    return socket->type == SOCK_STREAM || socket->type == SOCK_SEQPACKET;
}
static inline bool is_linked(const struct socket *socket) { return socket->by_link.height; }
/* A TCP connection that is over. */
static inline bool has_ended(const struct socket *socket) {
    return socket->is_reset || (socket->finished && socket->peer_finished);
}
static inline long take_error(struct socket *socket) {
    int error = socket->error;
    socket->error = 0;
    return -error;
}

/* sockets.c */
extern const struct file_kind socket_kind;
struct socket *socket_new(enum domain family, enum socket_type type, u64 flags);
#define AS_SOCKET(found)                                                                           \
    ({                                                                                             \
        struct file *candidate = (found);                                                          \
        if (candidate->kind->mode != S_IFSOCK)                                                     \
            return -ENOTSOCK;                                                                      \
        socket_of(candidate);                                                                      \
    })
/* Likewise, and returns what a design gives if the socket is one of its own kind. */
#define AS_OWN_SOCKET(found)                                                                       \
    ({                                                                                             \
        struct socket *own = AS_SOCKET(found);                                                     \
        long designs;                                                                              \
        if (own->file.kind != &socket_kind && design_socket_call(own, &designs))                   \
            return designs;                                                                        \
        own;                                                                                       \
    })

/* A design may put sockets of its own kind in place of TCP's, and of the bridge. Each of those
 * begins with a struct socket. The first of these says whether it does so. */
bool design_starts_sockets(void);
long design_tcp_socket(enum domain family, u64 flags); /* gives its descriptor */
/* For the current call, unless that moves bytes. Says whether it has served it. */
bool design_socket_call(struct socket *socket, long *result);

/* addresses.c */
long read_address(struct address *address, const struct socket *socket, struct vector name);
/* To the program: as much as it has room for, and then the whole size. */
long write_address(const struct socket *socket, const struct address *address, u64 place,
                   u64 size_address);
void write_host6(u8 bytes[16], u32 host);
/* Turns where the program wants to go into this machine's address, or gives a negated errno. */
long route(const struct socket *socket, struct address *to);
u32 source_for(const struct socket *socket, u32 destination);
long bind_to(struct socket *socket, const struct address *address);
long ensure_bound(struct socket *socket);
void share_ip_port(struct socket *socket);        /* with its listener */
bool covers(u32 bound, bool only_ipv6, u32 host); /* whether that is among the bound one's hosts */
bool is_ip_port_taken(const struct socket *socket);
void give_up_address(struct socket *socket); /* unless it was chosen */
void unbind(struct socket *socket);
/* The listener, or the UDP socket, that should get it; or NULL. */
struct socket *receiver_at(enum socket_type type, const struct address *to,
                           const struct address *from);
void deliver_to_group(const struct socket *sender, const struct datagram *datagram);
long find_named(struct socket **found, const struct socket *socket, const struct address *address);

/* time_wait.c: the side that ends a TCP connection first keeps its port from bind() for a while. */
void begin_time_wait(const struct socket *socket);
void end_time_wait(u16 ip_port); /* for one connection, which has been reset */
bool meets_time_wait(const struct socket *socket);

/* connections.c */
void join(struct socket *one, struct socket *other);
/* Makes the listener's end of a new connection; the caller joins or links it, and then admits it.
 */
struct socket *socket_arrive(struct socket *listener, const struct address *to,
                             const struct address *from);
void admit(struct socket *listener);
void data_arrived(struct socket *socket);
void connection_made(struct socket *socket);
void connection_reset(struct socket *socket);
void connection_finished(struct socket *socket); /* by its peer */
void end_connection(struct socket *socket);

/* streams.c */
long transfer_stream(struct socket *socket, struct transfer *transfer);
void uncork(struct socket *receiver);
u32 poll_stream(const struct socket *socket);
u64 stream_unread(const struct socket *socket);

/* datagrams.c */
struct datagram *datagram_new(const struct socket *sender, u64 size); /* or NULL */
void datagram_release(struct datagram *datagram, u64 size);
void datagram_deliver(struct socket *receiver, struct datagram *datagram);
long transfer_datagram(struct socket *socket, struct transfer *transfer);
u32 poll_datagrams(const struct socket *socket);
long connect_datagrams(struct socket *socket, struct vector name);
void aim_at(struct socket *socket, struct socket *peer); /* which may be NULL */
long receive_error(struct socket *socket, struct transfer *transfer);
long send_unfinished(struct socket *socket);
void drop_datagrams(struct socket *socket);

/* messages.c */
void add_control(struct envelope *envelope, enum level level, u32 type, const void *data, u64 size);
void attach_files(struct datagram *datagram, const struct envelope *envelope);
/* Gives the program what goes with a datagram that it receives. */
void open_envelope(const struct socket *socket, const struct datagram *datagram,
                   const struct transfer *transfer);

/* options.c and interfaces.c */
void set_default_options(struct socket *socket);
bool is_time_limit(u32 level, u32 name); /* of reading or writing */
long answer_netlink(struct socket *socket, const struct datagram *request);
long control_interface(u32 request, u64 address);

/* bridge.c: connections across the boundary. */
void bridge_start(void);
/* These two fail if the other side is not listening. */
bool bridge_open(struct socket *socket);
bool bridge_send(enum message_kind kind, u32 link, u32 number);
long bridge_send_data(u32 link, struct transfer *transfer, u64 size); /* or a negated errno */
void bridge_unlink(struct socket *socket);
void bridge_receive(void);

/* What takes the bridge's messages across. */
struct inbox;
struct carrier {
    void (*start)(struct inbox *inbox);
    long (*send)(const struct message *message, u64 size); /* fails as CALL_CHANNEL_SEND does */
    /* Adds what fits, and says whether any had come. NULL if the monitor fills the inbox. */
    bool (*fetch)(struct inbox *inbox);
    void *outgoing; /* where a message has to lie, or NULL */
};

extern const struct carrier by_adapter, by_ocall_buffer;
