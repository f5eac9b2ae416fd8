/* The rarer options of sockets, the control messages that go with them, and IPv4's multicast. The
 * one interface is the way to every group. */
#include "runtime/modules/extras/extras.h"
#include "runtime/modules/network/sockets.h"

#define MOST_GROUPS 20 /* Linux's default igmp_max_memberships */
#define ALL_HOSTS 0xe0000001
#define OPTION(level, name) ((level) << 16 | (name))

enum {
    SO_DEBUG = OPTION(SOL_SOCKET, 1),
    SO_BINDTODEVICE = OPTION(SOL_SOCKET, 25),
    SO_SNDBUFFORCE = OPTION(SOL_SOCKET, 32),
    SO_RCVBUFFORCE = OPTION(SOL_SOCKET, 33),
    SO_TIMESTAMPNS = OPTION(SOL_SOCKET, 35),
    SO_MARK = OPTION(SOL_SOCKET, 36),
    SO_COOKIE = OPTION(SOL_SOCKET, 57),
    SO_PEERGROUPS = OPTION(SOL_SOCKET, 59),
    SO_BINDTOIFINDEX = OPTION(SOL_SOCKET, 62),
    IP_TOS = OPTION(SOL_IP, 1),
    IP_TTL = OPTION(SOL_IP, 2),
    IP_PKTINFO = OPTION(SOL_IP, 8),
    IP_MTU = OPTION(SOL_IP, 14),
    IP_ORIGDSTADDR = OPTION(SOL_IP, 20),
    IP_MULTICAST_IF = OPTION(SOL_IP, 32),
    IP_ADD_MEMBERSHIP = OPTION(SOL_IP, 35),
    IP_DROP_MEMBERSHIP = OPTION(SOL_IP, 36),
    MCAST_JOIN_GROUP = OPTION(SOL_IP, 42),
    MCAST_LEAVE_GROUP = OPTION(SOL_IP, 45),
    IPV6_MTU = OPTION(SOL_IPV6, 24),
    IPV6_PKTINFO = OPTION(SOL_IPV6, 50),
    IPV6_HOPLIMIT = OPTION(SOL_IPV6, 52),
    IPV6_TCLASS = OPTION(SOL_IPV6, 67),
    TCP_CONGESTION = OPTION(SOL_TCP, 13),
};

enum { STAMPS, TELLS_TTL, TELLS_TOS, TELLS_DESTINATION, TELLS_HOPS, TELLS_CLASS, ALL_GROUPS };

/* With no range, one is only on or off. */
static const struct {
    u32 option;
    int usual, most;
} numbers[] = {
    [STAMPS] = {.option = SO_TIMESTAMPNS},
    [TELLS_TTL] = {.option = OPTION(SOL_IP, 12)},
    [TELLS_TOS] = {.option = OPTION(SOL_IP, 13)},
    [TELLS_DESTINATION] = {.option = IP_ORIGDSTADDR},
    [TELLS_HOPS] = {.option = OPTION(SOL_IPV6, 51)},
    [TELLS_CLASS] = {.option = OPTION(SOL_IPV6, 66)},
    [ALL_GROUPS] = {OPTION(SOL_IP, 49), 1, 1},
    /* The rest shape packets, of which there are none. */
    {.option = OPTION(SOL_SOCKET, 11)}, /* SO_NO_CHECK */
    {OPTION(SOL_IPV6, 18), 1, 255},     /* IPV6_MULTICAST_HOPS */
    {OPTION(SOL_IPV6, 19), 1, 1},       /* IPV6_MULTICAST_LOOP */
    {OPTION(SOL_IPV6, 23), 1, 5},       /* IPV6_MTU_DISCOVER */
    {.option = OPTION(SOL_IPV6, 62)},   /* IPV6_DONTFRAG */
    {OPTION(SOL_TCP, 16), 0, 1},        /* TCP_THIN_LINEAR_TIMEOUTS */
};

struct rare_options {
    int numbers[COUNT_OF(numbers)];
    bool is_bound_to_device, uses_reno, chose_interface;
    u32 interface_host; /* as IP_MULTICAST_IF gave it */
    u64 cookie;
    struct node groups[MOST_GROUPS];
};

static struct tree memberships; /* by group */

static struct rare_options *options_of(struct socket *socket) {
    if (socket->rare)
        return socket->rare;
    socket->rare = allocate(sizeof *socket->rare);
    for (unsigned index = 0; index < COUNT_OF(numbers); index++)
        socket->rare->numbers[index] = numbers[index].usual;
    return socket->rare;
}

static void inherit_options(struct socket *socket, const struct socket *listener) {
    memcpy(options_of(socket), listener->rare, offsetof(struct rare_options, cookie));
}

static void drop_options(struct socket *socket) {
    for (unsigned index = 0; index < MOST_GROUPS; index++)
        tree_remove(&memberships, &socket->rare->groups[index]);
    release(socket->rare, sizeof *socket->rare);
}

static long find_number(u32 option) {
    for (unsigned index = 0; index < COUNT_OF(numbers); index++)
        if (numbers[index].option == option)
            return index;
    return refuse(ENOPROTOOPT);
}

/* Group 0 finds a free one. */
static struct node *membership_of(struct rare_options *options, u32 group) {
    for (struct node *each = options->groups; each < options->groups + MOST_GROUPS; each++)
        if ((each->height ? each->key : 0) == group)
            return each;
    return NULL;
}

/* What goes out on the loopback interface comes back, whatever IP_MULTICAST_LOOP says. */
static bool hears_group(const struct socket *socket, const struct socket *sender, u32 group) {
    if (!sender->options[MULTICAST_LOOP] && !(sender->rare && sender->rare->chose_interface))
        return false;
    return socket->rare && !socket->rare->numbers[ALL_GROUPS]
               ? membership_of(socket->rare, group) != NULL
               : group == ALL_HOSTS || tree_at(&memberships, group);
}

/* A struct ip_mreqn. Addresses are big-endian. */
struct group_request {
    u32 group, host, interface;
};

static bool is_own_host(u32 written) { return !written || (u8)written == LOOPBACK >> 24; }

static bool names_loopback(struct group_request asked) {
    return asked.interface ? asked.interface == LOOPBACK_INDEX : is_own_host(asked.host);
}

static long change_membership(struct socket *socket, struct group_request asked, bool joins) {
    u32 group = __builtin_bswap32(asked.group);
    if (is_tcp(socket) || (joins && !is_multicast(group)))
        return is_tcp(socket) ? -EPROTO : -EINVAL;
    if (!names_loopback(asked))
        return -ENODEV;
    struct node *own = group ? membership_of(socket->rare, group) : NULL,
                *free = membership_of(socket->rare, 0);
    if (!joins && own)
        tree_remove(&memberships, own);
    if (!joins)
        return own ? 0 : -EADDRNOTAVAIL;
    if (own || !free)
        return own ? -EADDRINUSE : -ENOBUFS;
    tree_insert(&memberships, free, group);
    return 0;
}

static long bind_to_device(struct rare_options *options, bool binds, bool exists) {
    if (!exists || options->is_bound_to_device)
        return exists ? privileged() : -ENODEV;
    options->is_bound_to_device = binds;
    return 0;
}

static long set_option(struct socket *socket, u32 level, u32 name, struct vector value) {
    enum { GROUP_REQUEST_SIZE = 136 };
    struct rare_options *options = options_of(socket);
    union {
        int number;
        char text[17];
        struct group_request request;
        u32 words[4];
    } asked = {.text = ""};
    TRY(copy_in(&asked, value.buffer, min(value.size, sizeof asked.words)));
    u32 option = OPTION(level, min(name, UINT16_MAX));
    switch (option) {
    case SO_DEBUG: return asked.number ? refuse(EACCES) : 0;
    case SO_MARK:
    case SO_SNDBUFFORCE:
    case SO_RCVBUFFORCE: return privileged();
    case SO_BINDTODEVICE:
        return bind_to_device(options, *asked.text, !*asked.text || !memcmp(asked.text, "lo", 3));
    case SO_BINDTOIFINDEX:
        return bind_to_device(options, asked.number, (u32)asked.number <= LOOPBACK_INDEX);
    case TCP_CONGESTION:
        if (memcmp(asked.text, "reno", 5) != 0 && memcmp(asked.text, "cubic", 6) != 0)
            return -ENOENT;
        options->uses_reno = *asked.text == 'r';
        return 0;
    case IP_MULTICAST_IF:
        if (value.size < offsetof(struct group_request, interface))
            asked.request = (struct group_request){.host = asked.number};
        if (is_tcp(socket) || !names_loopback(asked.request))
            return is_tcp(socket) ? -EINVAL : -EADDRNOTAVAIL;
        options->chose_interface = asked.request.host || asked.request.interface;
        options->interface_host = asked.request.host;
        return 0;
    case IP_ADD_MEMBERSHIP:
    case IP_DROP_MEMBERSHIP:
        return value.size < offsetof(struct group_request, interface)
                   ? -EINVAL
                   : change_membership(socket, asked.request, option == IP_ADD_MEMBERSHIP);
    case MCAST_JOIN_GROUP:
    case MCAST_LEAVE_GROUP: /* an interface, and then a socket's address */
        return value.size < GROUP_REQUEST_SIZE || (u16)asked.words[2] != AF_INET
                   ? -EINVAL
                   : change_membership(socket,
                                       (struct group_request){asked.words[3], 0, asked.words[0]},
                                       option == MCAST_JOIN_GROUP);
    default:;
    }
    u64 index = TRY(find_number(option));
    if (numbers[index].most && (asked.number < 0 || asked.number > numbers[index].most))
        return -EINVAL;
    options->numbers[index] = numbers[index].most ? asked.number : asked.number != 0;
    if (index == STAMPS)
        socket->options[TIME_STAMP] = false;
    return 0;
}

static long give(void *value, const void *bytes, u64 size) {
    memcpy(value, bytes, size);
    return size;
}

static long give_number(void *value, int number) { return give(value, &number, sizeof number); }

static long get_option(struct socket *socket, u32 level, u32 name, void *value) {
    static u64 cookies;
    struct rare_options *options = options_of(socket);
    u32 option = OPTION(level, min(name, UINT16_MAX));
    switch (option) {
    case SO_DEBUG:
    case SO_MARK: return give_number(value, 0);
    case SO_BINDTODEVICE: return give(value, "lo", options->is_bound_to_device ? sizeof "lo" : 0);
    case SO_BINDTOIFINDEX:
        return give_number(value, options->is_bound_to_device ? LOOPBACK_INDEX : 0);
    case SO_PEERGROUPS: return is_unix(socket) && socket->peer_process ? 0 : -ENODATA;
    case SO_COOKIE:
        options->cookie = options->cookie ?: ++cookies;
        return give(value, &options->cookie, sizeof options->cookie);
    case IP_MTU:
    case IPV6_MTU:
        return socket->state == CONNECTED ? give_number(value, UINT16_MAX + (option == IPV6_MTU))
                                          : -ENOTCONN;
    case IP_MULTICAST_IF: return give_number(value, options->interface_host);
    case TCP_CONGESTION:
        return give(value, options->uses_reno ? (char[16]){"reno"} : (char[16]){"cubic"}, 16);
    default: return give_number(value, options->numbers[TRY(find_number(option))]);
    }
}

static long choose_source(struct envelope *envelope, u32 interface, u32 written) {
    if (interface > LOOPBACK_INDEX || !is_own_host(written))
        return interface > LOOPBACK_INDEX ? -ENODEV : -ENETUNREACH;
    envelope->source_host = __builtin_bswap32(written);
    return 0;
}

static long read_control(struct envelope *envelope, u32 level, u32 type, struct vector data) {
    u32 words[5] = {}, option = OPTION(level, min(type, UINT16_MAX));
    TRY(level > UINT8_MAX ? refuse(EINVAL)
                          : copy_in(words, data.buffer, min(data.size, sizeof words)));
    bool is_byte =
        words[0] <= UINT8_MAX && (data.size == sizeof(int) || (option == IP_TOS && data.size == 1));
    switch (option) {
    case IP_PKTINFO:
        return data.size == 3 * sizeof(u32) ? choose_source(envelope, words[0], words[1]) : -EINVAL;
    case IPV6_PKTINFO: /* ::, ::1 or an IPv4 address, and then the interface */
        if (data.size < sizeof words || words[0] || words[1] ||
            (words[2] ? words[2] != __builtin_bswap32(0xffff) : __builtin_bswap32(words[3]) > 1))
            return -EINVAL;
        return choose_source(envelope, words[4], words[2] ? words[3] : 0);
    case IP_TTL:
    case IPV6_HOPLIMIT:
        envelope->hops = 1 + words[0];
        return is_byte && (words[0] || option != IP_TTL) ? 0 : -EINVAL;
    case IP_TOS:
    case IPV6_TCLASS: envelope->class = 1 + words[0]; return is_byte ? 0 : -EINVAL;
    default: return refuse(EINVAL);
    }
}

static void add(struct envelope *envelope, u32 option, const void *data, u64 size) {
    add_control(envelope, option >> 16, (u16)option, data, size);
}

static void add_controls(const struct socket *socket, const struct datagram *datagram,
                         struct envelope *envelope) {
    const int *wants = socket->rare->numbers;
    bool is_ipv6 = datagram->destination == LOOPBACK6;
    if (wants[STAMPS] && !socket->options[TIME_STAMP] && socket->type != SOCK_STREAM) {
        struct linux_time time = time_of(datagram->time ?: clock_now(), NANOSECONDS);
        add(envelope, SO_TIMESTAMPNS, &time, sizeof time);
    }
    if (wants[is_ipv6 ? TELLS_HOPS : TELLS_TTL])
        add(envelope, is_ipv6 ? IPV6_HOPLIMIT : IP_TTL, &(int){datagram->hops}, sizeof(int));
    if (wants[is_ipv6 ? TELLS_CLASS : TELLS_TOS])
        add(envelope, is_ipv6 ? IPV6_TCLASS : IP_TOS, &(int){datagram->class},
            is_ipv6 ? sizeof(int) : 1);
    if (wants[TELLS_DESTINATION] && !is_ipv6)
        add(envelope, IP_ORIGDSTADDR,
            (u32[4]){AF_INET | __builtin_bswap32(datagram->ip_port),
                     __builtin_bswap32(datagram->destination)},
            sizeof(u32[4]));
}

void start_socket_options(void) {
    extra_hooks.set_option = set_option;
    extra_hooks.get_option = get_option;
    extra_hooks.inherit_options = inherit_options;
    extra_hooks.drop_options = drop_options;
    extra_hooks.read_control = read_control;
    extra_hooks.add_controls = add_controls;
    extra_hooks.hears_group = hears_group;
}
