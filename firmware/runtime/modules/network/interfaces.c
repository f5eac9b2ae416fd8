/* The one network interface, `lo`, as netlink and ioctl() describe it. */
#include "runtime/modules/network/sockets.h"

/* The host name's. With only 127.0.0.1, glibc's AI_ADDRCONFIG would find no IPv4. */
#define OWN_HOST 0x7f000101
#define LARGEST_ANSWER 256

enum { FLAGS = 0x49 /* up, loopback and running */, MTU = 65536, HARDWARE = 772, HOST_SCOPE = 254 };
enum {
    NLMSG_ERROR = 2,
    NLMSG_DONE,
    RTM_NEWLINK = 16,
    RTM_GETLINK = 18,
    RTM_NEWADDR = 20,
    RTM_GETADDR = 22
};
enum { NLM_F_MULTI = 2, NLM_F_DUMP = 0x300 };

struct header {
    u32 size;
    u16 type, flags;
    u32 sequence, port;
};

struct answer {
    struct header header;
    u8 body[LARGEST_ANSWER];
};

static void add(struct answer *answer, const void *bytes, u64 size) {
    memcpy((u8 *)answer + answer->header.size, bytes, size);
    answer->header.size += align_up(size, 4);
}

static void add_attribute(struct answer *answer, u16 type, const void *bytes, u16 size) {
    add(answer, (u16[]){4 + size, type}, 4);
    add(answer, bytes, size);
}

static long deliver(struct socket *socket, const struct answer *answer) {
    struct datagram *datagram = datagram_new(socket, answer->header.size);
    if (!datagram)
        return -ENOBUFS;
    datagram->source.host = 0;
    memcpy(datagram->bytes, answer, datagram->size);
    datagram_deliver(socket, datagram);
    return 0;
}

static long describe_link(struct socket *socket, struct answer answer) {
    enum { ADDRESS = 1, BROADCAST, NAME, LINK_MTU };
    answer.header.type = RTM_NEWLINK;
    add(&answer, (u32[]){HARDWARE << 16, LOOPBACK_INDEX, FLAGS, 0}, 16);
    add_attribute(&answer, NAME, "lo", sizeof "lo");
    add_attribute(&answer, LINK_MTU, &(u32){MTU}, sizeof(u32));
    add_attribute(&answer, ADDRESS, (u8[6]){}, 6);
    add_attribute(&answer, BROADCAST, (u8[6]){}, 6);
    return deliver(socket, &answer);
}

static long describe_address(struct socket *socket, struct answer answer, u32 host) {
    enum { ADDRESS = 1, LOCAL, LABEL, PERMANENT = 0x80 };
    bool is_ipv6 = host == LOOPBACK6;
    u8 bytes[16];
    write_host6(bytes, host);
    answer.header.type = RTM_NEWADDR;
    add(&answer,
        (u8[8]){is_ipv6 ? AF_INET6 : AF_INET, is_ipv6 ? 128 : 8, PERMANENT, HOST_SCOPE,
                LOOPBACK_INDEX},
        8);
    add_attribute(&answer, ADDRESS, is_ipv6 ? bytes : bytes + 12, is_ipv6 ? 16 : 4);
    if (!is_ipv6) {
        add_attribute(&answer, LOCAL, bytes + 12, 4);
        add_attribute(&answer, LABEL, "lo", sizeof "lo");
    }
    return deliver(socket, &answer);
}

long answer_netlink(struct socket *socket, const struct datagram *request) {
    struct header asked;
    if (request->size <= sizeof asked)
        return 0;
    memcpy(&asked, request->bytes, sizeof asked);
    u8 family = request->bytes[sizeof asked];
    struct answer answer = {
        .header = {sizeof asked, NLMSG_DONE, NLM_F_MULTI, asked.sequence, socket->local.host}};
    if (!(asked.flags & NLM_F_DUMP) || (asked.type != RTM_GETLINK && asked.type != RTM_GETADDR)) {
        answer.header.type = NLMSG_ERROR;
        answer.header.flags = 0;
        add(&answer, &(int){refuse(EOPNOTSUPP)}, sizeof(int));
        add(&answer, &asked, sizeof asked);
        return deliver(socket, &answer);
    }
    if (asked.type == RTM_GETLINK)
        TRY(describe_link(socket, answer));
    if (asked.type == RTM_GETADDR && family != AF_INET6)
        TRY(describe_address(socket, answer, LOOPBACK)
                ?: describe_address(socket, answer, OWN_HOST));
    if (asked.type == RTM_GETADDR && family != AF_INET)
        TRY(describe_address(socket, answer, LOOPBACK6));
    add(&answer, &(int){0}, sizeof(int));
    return deliver(socket, &answer);
}

struct interface {
    char name[16];
    u32 values[6];
};

static long list_interfaces(u64 address) {
    struct interface interface = {"lo", {AF_INET, __builtin_bswap32(LOOPBACK)}};
    struct {
        int size;
        u64 buffer;
    } room;
    TRY(copy_in(&room, address, sizeof room));
    int size = !room.buffer || room.size >= (int)sizeof interface ? sizeof interface : 0;
    return copy_out_if_asked(room.buffer, &interface, size)
               ?: copy_out(address, &size, sizeof size);
}

long control_interface(u32 request, u64 address) {
    enum {
        NAME = 0x8910,
        LIST = 0x8912,
        GET_FLAGS,
        HOST = 0x8915,
        MASK = 0x891b,
        GET_MTU = 0x8921,
        LINK = 0x8927,
        INDEX = 0x8933
    };
    struct interface interface;
    if (request >> 8 != NAME >> 8 || request == LIST)
        return request == LIST ? list_interfaces(address) : -ENOTTY;
    TRY(copy_in(&interface, address, sizeof interface));
    if (request == NAME ? interface.values[0] != LOOPBACK_INDEX
                        : memcmp(interface.name, "lo", sizeof "lo") != 0)
        return -ENODEV;
    interface = (struct interface){.name = "lo"};
    switch (request) {
    case NAME:
    case INDEX: interface.values[0] = LOOPBACK_INDEX; break;
    case GET_FLAGS: interface.values[0] = FLAGS; break;
    case GET_MTU: interface.values[0] = MTU; break;
    case LINK: interface.values[0] = HARDWARE; break;
    case HOST:
    case MASK:
        interface.values[0] = AF_INET;
        interface.values[1] = __builtin_bswap32(request == HOST ? LOOPBACK : 0xff000000);
        break;
    default: return refuse(EPERM);
    }
    return copy_out(address, &interface, sizeof interface);
}
