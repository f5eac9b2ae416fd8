/* TCP's TIME_WAIT. Each port has one record, which describes its latest connection. */
#include "runtime/loading/launch.h"
#include "runtime/modules/network/sockets.h"

#define WAITING_SECONDS 60

struct time_wait {
    u64 until;
    u32 host;
    u16 connections;
    bool reuses_address, reuses_port;
};

static struct object records;

/* NULL if memory is short. */
static struct time_wait *record_of(u16 ip_port) {
    return (struct time_wait *)object_byte(&records, ip_port * sizeof(struct time_wait));
}

void begin_time_wait(const struct socket *socket) {
    struct time_wait *record = record_of(socket->local.ip_port);
    u64 now = ticks_now();
    if (record)
        *record =
            (struct time_wait){now + WAITING_SECONDS * launch.timer_frequency, socket->local.host,
                               record->until > now ? min(record->connections + 1, UINT16_MAX) : 1,
                               socket->options[REUSE_ADDRESS], socket->options[REUSE_PORT]};
}

void end_time_wait(u16 ip_port) {
    struct time_wait *record = record_of(ip_port);
    if (record && record->until && --record->connections == 0)
        record->until = 0;
}

bool meets_time_wait(const struct socket *socket) {
    const struct time_wait *record =
        records.pages.root && is_tcp(socket) ? record_of(socket->local.ip_port) : NULL;
    return record && record->until > ticks_now() &&
           covers(socket->local.host, socket->options[ONLY_IPV6], record->host) &&
           !(record->reuses_address && socket->options[REUSE_ADDRESS]) &&
           !(record->reuses_port && socket->options[REUSE_PORT]);
}
