/* Carries a client's TCP connections to its enclave's server, as the messages of
 * runtime/modules/network/bridge.c. Each bridge is a thread in its client's network. */
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/eventfd.h>

#include "host/linux/launcher.h"

#include "common/messages/bridge.h"
#include "common/messages/inbox.h"
#include "common/settings.h"

#define STOP_PORT 1 /* as in workloads/common/launcher.c */
#define MOST_LINKS 512
#define RETRY_MICROSECONDS 5000
#define FULL_RING_MICROSECONDS 100

/* The first places of `watched` are not connections. A link's number names its place. */
enum { DOORBELL, STOP_LISTENER, LISTENER, FIRST_CONNECTION };

struct link {
    u32 number;
    bool accepted, sent_all;
    u64 in_flight, taken;
};

static struct bridge {
    u64 enclave;
    struct inbox *inbox;
    struct message *outgoing;
    u16 ports[FIRST_CONNECTION];
    u32 links_made, places;
    struct pollfd watched[MOST_LINKS];
    struct link links[MOST_LINKS];
} *bridges[MAX_ENCLAVES + 1];

static long send_outgoing(const struct bridge *bridge, u64 size) {
    return settings.runtime.ocalls
               ? ocalls_pass_in(bridge->enclave, bridge->outgoing, size)
               : call(CALL_CHANNEL_SEND, bridge->enclave, (u64)bridge->outgoing, size).error;
}

/* The data, if there is any, is in place already. Fails if the enclave is not listening. */
static bool tell(struct bridge *bridge, enum message_kind kind, u32 link, u32 number) {
    *bridge->outgoing = (struct message){kind, link, number};
    u64 size = sizeof(struct message) + (kind == DATA ? number : 0);
    long error;
    while ((error = send_outgoing(bridge, size)) == SBI_INVALID_STATE)
        usleep(FULL_RING_MICROSECONDS);
    wake_ready_threads();
    return !error;
}

static bool has_message(const struct inbox *inbox) {
    return __atomic_load_n(&inbox->added, __ATOMIC_ACQUIRE) != inbox->taken;
}

long bridge_deliver(u64 enclave, const void *message, u64 size) {
    if (!bridges[enclave])
        return SBI_DENIED;
    struct inbox *inbox = bridges[enclave]->inbox;
    if (inbox->added - __atomic_load_n(&inbox->taken, __ATOMIC_ACQUIRE) + size > RING_SIZE)
        return SBI_INVALID_STATE;
    inbox_add(inbox, RING_SIZE, message, size);
    return SBI_OK;
}

void bridge_notify(u64 enclave) {
    if (bridges[enclave] && has_message(bridges[enclave]->inbox))
        eventfd_write(bridges[enclave]->watched[DOORBELL].fd, 1);
}

static void listen_at(struct bridge *bridge, unsigned place) {
    struct sockaddr_in address = {
        AF_INET, htons(bridge->ports[place]), {htonl(INADDR_LOOPBACK)}, {}};
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    require(listener >= 0 && !bind(listener, (void *)&address, sizeof address) &&
                !listen(listener, MOST_LINKS),
            "a port for a client");
    bridge->watched[place] = (struct pollfd){listener, POLLIN, 0};
}

/* Even, as the host's are. */
static u32 new_link(struct bridge *bridge, unsigned place) {
    return 2 * (++bridge->links_made * MOST_LINKS + place);
}

static void hang_up(struct bridge *bridge, unsigned place) {
    close(bridge->watched[place].fd);
    bridge->watched[place].fd = -1;
    bridge->links[place].number = 0;
}

static void accept_at(struct bridge *bridge, unsigned listener) {
    unsigned place = FIRST_CONNECTION;
    while (place < MOST_LINKS && bridge->links[place].number)
        place++;
    int connection = accept4(bridge->watched[listener].fd, NULL, NULL, SOCK_CLOEXEC);
    require(connection >= 0 && place < MOST_LINKS, "one more connection of a client's");
    setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    bridge->places = max(bridge->places, place + 1);
    bridge->watched[place] = (struct pollfd){connection, 0, 0};
    bridge->links[place] = (struct link){.number = new_link(bridge, place)};
    if (!tell(bridge, OPEN, bridge->links[place].number, place << 16 | bridge->ports[listener]))
        hang_up(bridge, place);
}

static void pass_in(struct bridge *bridge, unsigned place) {
    struct link *link = &bridge->links[place];
    u64 room = min(SOCKET_CAPACITY - link->in_flight, LARGEST_MESSAGE);
    bool has_failed = bridge->watched[place].revents & (POLLERR | POLLHUP);
    ssize_t size = has_failed ? -1 : read(bridge->watched[place].fd, bridge->outgoing->data, room);
    link->sent_all = size <= 0;
    link->in_flight += size > 0 ? size : 0;
    if (!tell(bridge,
              size > 0    ? DATA
              : size == 0 ? FINISHED
                          : CLOSED,
              link->number, size) ||
        size < 0)
        hang_up(bridge, place);
}

static void act_on(struct bridge *bridge, struct message message, const u8 *data) {
    unsigned place = message.link / 2 % MOST_LINKS;
    struct link *link = &bridge->links[place];
    if (message.kind == OPEN) {
        tell(bridge, REFUSED, message.link, 0);
    } else if (place == LISTENER && message.kind == ACCEPTED) {
        tell(bridge, CLOSED, message.link, 0);
        if (bridge->watched[LISTENER].fd < 0)
            listen_at(bridge, LISTENER);
    } else if (place < FIRST_CONNECTION || link->number != message.link) {
        return;
    } else if (message.kind == DATA) {
        send(bridge->watched[place].fd, data, message.number, MSG_NOSIGNAL);
        link->taken += message.number;
        if (link->taken >= SOCKET_CAPACITY / 4) {
            tell(bridge, TAKEN, link->number, link->taken);
            link->taken = 0;
        }
    } else if (message.kind == ACCEPTED || message.kind == TAKEN) {
        link->accepted = true;
        link->in_flight -= min(message.number, link->in_flight);
    } else if (message.kind == FINISHED) {
        shutdown(bridge->watched[place].fd, SHUT_WR);
    } else {
        hang_up(bridge, place);
    }
}

static void receive(struct bridge *bridge) {
    eventfd_read(bridge->watched[DOORBELL].fd, &(eventfd_t){0});
    while (has_message(bridge->inbox)) {
        struct message message;
        u8 data[LARGEST_MESSAGE];
        inbox_take(bridge->inbox, RING_SIZE, &message, sizeof message);
        message.number = message.kind == DATA ? min(message.number, sizeof data) : message.number;
        inbox_take(bridge->inbox, RING_SIZE, data, message.kind == DATA ? message.number : 0);
        act_on(bridge, message, data);
    }
}

/* The client's port opens only once the server's has, since a client takes that for a sign. */
static void *run_bridge(void *argument) {
    for (struct bridge *bridge = argument;;) {
        for (unsigned place = FIRST_CONNECTION; place < bridge->places; place++) {
            const struct link *link = &bridge->links[place];
            bool wanted = link->accepted && !link->sent_all && link->in_flight < SOCKET_CAPACITY;
            bridge->watched[place].events = wanted ? POLLIN : 0;
        }
        bool probing = bridge->watched[LISTENER].fd < 0;
        if (!poll(bridge->watched, bridge->places, probing ? RETRY_MICROSECONDS / 1000 : -1))
            tell(bridge, OPEN, new_link(bridge, LISTENER), bridge->ports[LISTENER]);
        for (unsigned place = STOP_LISTENER; place < bridge->places; place++)
            if (bridge->watched[place].revents)
                place < FIRST_CONNECTION ? accept_at(bridge, place) : pass_in(bridge, place);
        if (bridge->watched[DOORBELL].revents)
            receive(bridge);
    }
}

void bridge_start(u64 enclave, u16 port) {
    struct bridge *bridge = calloc(1, sizeof *bridge);
    u8 *memory = shared_memory(2 * RING_SIZE);
    require(bridge && memory, "a bridge to an enclave");
    *bridge = (struct bridge){.enclave = enclave,
                              .inbox = (void *)memory,
                              .outgoing = (void *)(memory + RING_SIZE + PAGE_SIZE),
                              .ports = {[STOP_LISTENER] = STOP_PORT, [LISTENER] = port},
                              .places = FIRST_CONNECTION};
    bridge->watched[DOORBELL] = (struct pollfd){eventfd(0, EFD_CLOEXEC), POLLIN, 0};
    bridge->watched[LISTENER].fd = -1;
    listen_at(bridge, STOP_LISTENER);
    call(CALL_CHANNEL_LISTEN, enclave, (u64)bridge->inbox, RING_SIZE);
    bridges[enclave] = bridge;
    start_thread(run_bridge, bridge);
}
