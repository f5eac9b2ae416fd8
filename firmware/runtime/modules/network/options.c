/* Socket options. */
#include "runtime/modules/network/sockets.h"

#define LARGEST_BUFFER 212992 /* that may be asked for; Linux doubles it */
#define TCP_SENDING 2626560   /* what Linux gives a connection on loopback */
#define TCP_RECEIVING 131072

enum {
    SO_TYPE = 3,
    SO_ERROR = 4,
    SO_LINGER = 13,
    SO_PEERCRED = 17,
    SO_SNDLOWAT = 19,
    SO_RCVTIMEO = 20,
    SO_SNDTIMEO = 21,
    SO_BINDTODEVICE = 25,
    SO_ACCEPTCONN = 30,
    SO_PROTOCOL = 38,
    SO_DOMAIN = 39,
    SO_RCVTIMEO_NEW = 66,
    SO_SNDTIMEO_NEW = 67,
    TCP_INFO = 11,
};

/* Options that are one number. With no range, it is only on or off. */
static const struct number {
    u8 level, name;
    short usual;
    int least, most;
} numbers[] = {
    [REUSE_ADDRESS] = {SOL_SOCKET, .name = 2},
    [REUSE_PORT] = {SOL_SOCKET, .name = 15},
    [SEND_BUFFER] = {SOL_SOCKET, 7, 0, INT32_MIN, INT32_MAX},
    [RECEIVE_BUFFER] = {SOL_SOCKET, 8, 0, INT32_MIN, INT32_MAX},
    [RECEIVE_LOW_WATER] = {SOL_SOCKET, 18, 1, INT32_MIN, INT32_MAX},
    [URGENT_IN_LINE] = {SOL_SOCKET, .name = 10},
    [PASS_CREDENTIALS] = {SOL_SOCKET, .name = 16},
    [TIME_STAMP] = {SOL_SOCKET, .name = 29},
    [ONLY_IPV6] = {SOL_IPV6, .name = 26},
    [PACKET_INFO] = {SOL_IP, .name = 8},
    [PACKET_INFO6] = {SOL_IPV6, .name = 49},
    [RECEIVE_ERRORS] = {SOL_IP, .name = 11},
    [RECEIVE_ERRORS6] = {SOL_IPV6, .name = 25},
    [UDP_CORK] = {SOL_UDP, .name = 1},
    [TCP_CORK] = {SOL_TCP, .name = 3},
    [DEFER_ACCEPT] = {SOL_TCP, 9, 0, 0, INT32_MAX},
    [BROADCAST] = {SOL_SOCKET, .name = 6},
    [NO_DELAY] = {SOL_TCP, .name = 1},
    [TYPE_OF_SERVICE] = {SOL_IP, 1, 0, 0, 255},
    [TIME_TO_LIVE] = {SOL_IP, 2, 64, 1, 255},
    [MULTICAST_TTL] = {SOL_IP, 33, 1, 0, 255},
    [MULTICAST_LOOP] = {SOL_IP, 34, .usual = 1},
    [HOP_LIMIT] = {SOL_IPV6, 16, 64, 0, 255},
    [TRAFFIC_CLASS] = {SOL_IPV6, 67, 0, 0, 255},
    /* The rest shape packets, and when they are sent. There are none, and none is lost. */
    {SOL_SOCKET, .name = 5}, /* SO_DONTROUTE */

    {SOL_SOCKET, .name = 9},   /* SO_KEEPALIVE */
    {SOL_SOCKET, 12, 0, 0, 6}, /* SO_PRIORITY */
    {SOL_IP, 10, 1, 0, 5},     /* IP_MTU_DISCOVER */

    {SOL_TCP, 2, 536, 88, 32767}, /* TCP_MAXSEG */

    {SOL_TCP, 4, 7200, 1, 32767}, /* TCP_KEEPIDLE */
    {SOL_TCP, 5, 75, 1, 32767},   /* TCP_KEEPINTVL */
    {SOL_TCP, 6, 9, 1, 127},      /* TCP_KEEPCNT */
    {SOL_TCP, 7, 6, 1, 127},      /* TCP_SYNCNT */

    {SOL_TCP, 12, .usual = 1},      /* TCP_QUICKACK */
    {SOL_TCP, 18, 0, 0, INT32_MAX}, /* TCP_USER_TIMEOUT */
    {SOL_TCP, 23, 0, 0, INT32_MAX}, /* TCP_FASTOPEN */
    {SOL_TCP, 25, 0, 0, INT32_MAX}, /* TCP_NOTSENT_LOWAT */
};
static_assert(COUNT_OF(numbers) == OPTIONS);

void set_default_options(struct socket *socket) {
    for (unsigned index = 0; index < OPTIONS; index++)
        socket->options[index] = numbers[index].usual;
    socket->options[SEND_BUFFER] = is_tcp(socket) ? TCP_SENDING : LARGEST_BUFFER;
    socket->options[RECEIVE_BUFFER] = is_tcp(socket) ? TCP_RECEIVING : LARGEST_BUFFER;
}

static bool has_level(const struct socket *socket, u32 level) {
    return level == SOL_SOCKET || (level == SOL_IPV6 && socket->family == AF_INET6) ||
           (is_ip(socket) && (level == SOL_IP || level == (is_tcp(socket) ? SOL_TCP : SOL_UDP)));
}

/* Gives -1 for one that is left to the extras module, which it loads. */
static long find_number(u32 level, u32 name) {
    for (unsigned index = 0; index < OPTIONS; index++)
        if (numbers[index].level == level && numbers[index].name == name)
            return index;
    need(MODULE_EXTRAS);
    return -1;
}

static long set_number(struct socket *socket, enum option option, int value) {
    enum { LEAST_TO_SEND = 4608, LEAST_TO_RECEIVE = 2304 };
    const struct number *number = &numbers[option];
    if (!number->most)
        value = value != 0;
    else if (value < number->least || value > number->most)
        return -EINVAL;
    if (option == SEND_BUFFER || option == RECEIVE_BUFFER)
        value = max(2 * min((u32)value, LARGEST_BUFFER),
                    option == SEND_BUFFER ? LEAST_TO_SEND : LEAST_TO_RECEIVE);
    if (option == RECEIVE_LOW_WATER)
        value = value < 0 ? INT32_MAX : value ?: 1;
    if (option == ONLY_IPV6 && socket->by_name.height)
        return -EINVAL;
    socket->options[option] = value;
    if (option == SEND_BUFFER || option == RECEIVE_LOW_WATER)
        file_changed(&socket->file);
    if (socket->peer && (value ? option == NO_DELAY : option == TCP_CORK))
        uncork(socket->peer);
    return option == UDP_CORK && !value && socket->unfinished ? send_unfinished(socket) : 0;
}

/* One that has passed already is the shortest. */
static long set_timeout(u64 *timeout, u64 place, u32 size) {
    struct linux_time time;
    TRY(size < sizeof time ? -EINVAL : copy_in(&time, place, sizeof time));
    if ((u64)time.parts >= MICROSECONDS)
        return -EDOM;
    *timeout = time.seconds < 0 ? 1 : ticks_of(time, MICROSECONDS);
    return 0;
}

static u64 *timeout_for(struct socket *socket, u32 name) {
    return &socket->file.timeouts[name == SO_SNDTIMEO || name == SO_SNDTIMEO_NEW];
}

bool is_time_limit(u32 level, u32 name) {
    return level == SOL_SOCKET && (name == SO_RCVTIMEO || name == SO_SNDTIMEO ||
                                   name == SO_RCVTIMEO_NEW || name == SO_SNDTIMEO_NEW);
}

SYSTEM_CALL(208, setsockopt, u64 descriptor, u64 level, u64 name, u64 place, u64 size) {
    struct socket *socket = AS_OWN_SOCKET(FILE_AT(descriptor));
    int value = 0;
    if ((int)size < 0 || !has_level(socket, level))
        return (int)size < 0 ? -EINVAL : is_unix(socket) ? -EOPNOTSUPP : -ENOPROTOOPT;
    bool is_byte = (u32)level == SOL_IP && (u32)size == 1;
    if ((u32)level != SOL_SOCKET || (u32)name != SO_BINDTODEVICE) /* a name may be short */
        TRY((u32)size < sizeof value && !is_byte
                ? -EINVAL
                : copy_in(&value, place, is_byte ? 1 : sizeof value));
    switch ((u32)level == SOL_SOCKET ? (u32)name : 0) {
    case SO_LINGER:
        TRY((u32)size < sizeof socket->linger
                ? -EINVAL
                : copy_in(&socket->linger, place, sizeof socket->linger));
        socket->linger.on = socket->linger.on != 0;
        return 0;
    case SO_RCVTIMEO ... SO_SNDTIMEO:
    case SO_RCVTIMEO_NEW ... SO_SNDTIMEO_NEW:
        return set_timeout(timeout_for(socket, name), place, size);
    case SO_TYPE ... SO_ERROR:
    case SO_SNDLOWAT:
    case SO_PEERCRED:
    case SO_ACCEPTCONN:
    case SO_PROTOCOL ... SO_DOMAIN: return -ENOPROTOOPT;
    default:;
    }
    long option = find_number(level, name);
    return option < 0
               ? extra_hooks.set_option(socket, level, name, (struct vector){place, (u32)size})
               : set_number(socket, option, value);
}

static u8 tcp_state(const struct socket *socket) {
    enum { ESTABLISHED = 1, SYN_SENT, FIN_WAIT2 = 5, CLOSE = 7, CLOSE_WAIT, LISTEN = 10 };
    static const u8 states[] = {CLOSE, LISTEN, SYN_SENT, ESTABLISHED};
    return has_ended(socket)       ? CLOSE
           : socket->finished      ? FIN_WAIT2
           : socket->peer_finished ? CLOSE_WAIT
                                   : states[socket->state];
}

union value {
    int number, numbers[3];
    struct linux_time time;
    u8 info[104]; /* of TCP: its state, and counts of packets */
};

/* Gives its size. */
static long get_option(struct socket *socket, u32 level, u32 name, union value *value) {
    if (level == SOL_TCP && name == TCP_INFO) {
        value->info[0] = tcp_state(socket);
        return sizeof value->info;
    }
    switch (level == SOL_SOCKET ? name : 0) {
    case SO_TYPE: value->number = socket->type; break;
    case SO_ERROR: value->number = -take_error(socket); break;
    case SO_SNDLOWAT: value->number = 1; break;
    case SO_ACCEPTCONN: value->number = socket->state == LISTENING; break;
    case SO_PROTOCOL: value->number = is_tcp(socket) ? SOL_TCP : is_ip(socket) ? SOL_UDP : 0; break;
    case SO_DOMAIN: value->number = socket->family; break;
    case SO_LINGER:
        memcpy(value, &socket->linger, sizeof socket->linger);
        return sizeof socket->linger;
    case SO_PEERCRED:
        value->number = !is_unix(socket)             ? 0
                        : socket->state == LISTENING ? socket->process
                                                     : socket->peer_process;
        value->numbers[1] = value->numbers[2] = value->number ? 0 : -1;
        return sizeof value->numbers;
    case SO_RCVTIMEO ... SO_SNDTIMEO:
    case SO_RCVTIMEO_NEW ... SO_SNDTIMEO_NEW:
        value->time = time_of(*timeout_for(socket, name), MICROSECONDS);
        return sizeof value->time;
    default: {
        long option = find_number(level, name);
        if (option < 0)
            return extra_hooks.get_option(socket, level, name, value);
        value->number = socket->options[option];
    }
    }
    return sizeof value->number;
}

SYSTEM_CALL(209, getsockopt, u64 descriptor, u64 level, u64 name, u64 place, u64 size_address) {
    struct socket *socket = AS_OWN_SOCKET(FILE_AT(descriptor));
    union value value = {.info = {}};
    int size;
    if (!has_level(socket, level))
        return socket->family == AF_INET6 ? -ENOPROTOOPT : -EOPNOTSUPP;
    TRY(copy_in(&size, size_address, sizeof size) ?: size < 0 ? -EINVAL : 0);
    size = min(size, TRY(get_option(socket, level, name, &value)));
    return copy_out(place, &value, size) ?: copy_out(size_address, &size, sizeof size);
}
