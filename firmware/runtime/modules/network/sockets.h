/* Stream sockets on the loopback address. Bytes pass straight from one to another, with no packets.
 */
#pragma once

#include "common/bridge.h"
#include "runtime/descriptors.h"
#include "runtime/modules/queue.h"

enum socket_state { UNCONNECTED, LISTENING, CONNECTING, CONNECTED };

struct socket {
    struct file file;
    struct socket *next; /* of all */
    enum socket_state state;
    u16 family, port, peer_port;
    int error;               /* of connecting, until it is asked for */
    bool connect_unanswered; /* connect() has yet to say how it went */
    struct queue received;
    struct socket *backlog; /* a listener's first that is not yet accepted, or such a one's next */

    struct socket *peer; /* if that is on this side of the enclave's boundary */
    u32 link;            /* or else what both sides call the connection */
    u64 in_flight,
        taken; /* across the boundary: sent and not yet read there; read here and not yet told */
    bool sent_all, received_all, peer_gone;
};

/* sockets.c */
extern const struct file_kind socket_kind;
extern struct socket *sockets;
struct socket *socket_new(u16 family, u64 flags);
struct socket *listener_at(u16 port);
/* Makes the listener's end of a new connection. */
struct socket *socket_arrive(struct socket *listener, u16 peer_port);
void socket_end_sending(struct socket *socket);
void socket_end_receiving(struct socket *socket, bool peer_gone);

/* bridge.c: connections across the boundary. */
void bridge_start(void);
/* Fails if the other side is not listening. */
bool bridge_send(enum message_kind kind, u32 link, u32 number, const void *data);
u32 bridge_new_link(void);

/* adapter.c */
void adapter_start(void);
long adapter_send(const void *frame, u64 size);           /* fails as CALL_CHANNEL_SEND would */
bool adapter_receive(struct inbox *inbox, u64 ring_size); /* what fits; says whether any had come */

/* poll.c and epoll.c */
u32 file_events(struct file *file);
void wake_pollers(struct file *file);
void notify_watches(struct file *file);
void remove_watches(struct file *file);
