/* A guest's virtio network device. Its cable is a TAP interface in its client's network, where
 * 127.0.0.1 is routed to the guest. Unless a client has a port, it has no cable. */
#include <arpa/inet.h>
#include <net/if.h>
#include <net/route.h>
#include <poll.h>
#include <sys/eventfd.h>

#include <linux/if_tun.h>
#include <linux/virtio_net.h>

#include "host/linux/vmm/vmm.h"

#include "teesim/virtio.h"

#define TAP "tap0"
/* Frames stay in the machine, so neither side computes a checksum. */
#define FEATURES                                                                                   \
    (1 << VIRTIO_NET_F_MAC | 1 << VIRTIO_NET_F_CSUM | 1 << VIRTIO_NET_F_GUEST_CSUM |               \
     1 << VIRTIO_NET_F_HOST_TSO4)

static void notify(struct device *device, u32 queue) {
    struct chain frame;
    bool any = false;
    if (queue == VIRTIO_RECEIVING)
        eventfd_write(device->guest->receiver_bell, 1);
    for (; queue == VIRTIO_SENDING && virtio_peek(device, queue, &frame); any = true) {
        writev(device->guest->tap, frame.pieces, frame.readable); /* it may be lost, as on a wire */
        virtio_hand_back(device, queue, &frame, 0);
    }
    if (any)
        virtio_interrupt(device, queue);
}

/* Says whether the guest has buffers left. If not, it will notify the device of new ones. */
static bool take_frames(struct device *device) {
    struct chain buffer;
    bool any = false, has_room;
    virtio_ask_for_notice(device, VIRTIO_RECEIVING, true);
    while ((has_room = virtio_peek(device, VIRTIO_RECEIVING, &buffer))) {
        struct virtio_net_hdr_v1 *header = buffer.pieces[0].iov_base;
        if (buffer.readable || buffer.pieces[0].iov_len < sizeof *header)
            guest_fail(device->guest, "it gave its network device a malformed buffer");
        ssize_t size = readv(device->guest->tap, buffer.pieces, buffer.count);
        if (size <= 0)
            break;
        header->num_buffers = 1;
        virtio_hand_back(device, VIRTIO_RECEIVING, &buffer, size);
        any = true;
    }
    virtio_ask_for_notice(device, VIRTIO_RECEIVING, !has_room);
    if (any)
        virtio_interrupt(device, VIRTIO_RECEIVING);
    return has_room;
}

static void *receive(void *argument) {
    struct guest *guest = argument;
    struct pollfd watched[] = {{guest->receiver_bell, POLLIN, 0}, {guest->tap, POLLIN, 0}};
    for (bool has_room = false, ended = false; !ended;) {
        poll(watched, has_room ? 2 : 1, -1);
        if (watched[0].revents)
            eventfd_read(guest->receiver_bell, &(eventfd_t){0});
        pthread_mutex_lock(&guest->lock);
        ended = guest->ended;
        has_room = !ended && take_frames(&guest->network);
        pthread_mutex_unlock(&guest->lock);
    }
    return NULL;
}

static struct sockaddr address_of(const char *text) {
    union {
        struct sockaddr_in own;
        struct sockaddr any;
    } address = {.own = {.sin_family = AF_INET, .sin_addr = {inet_addr(text)}}};
    return address.any;
}

static int open_tap(void) {
    int tap = open("/dev/net/tun", O_RDWR | O_NONBLOCK | O_CLOEXEC);
    struct ifreq request = {.ifr_name = TAP, .ifr_flags = IFF_TAP | IFF_NO_PI | IFF_VNET_HDR};
    require(!ioctl(tap, TUNSETIFF, &request) &&
                !ioctl(tap, TUNSETVNETHDRSZ, &(int){sizeof(struct virtio_net_hdr_v1)}) &&
                !ioctl(tap, TUNSETOFFLOAD, TUN_F_CSUM),
            "a TAP interface");
    bring_up(TAP, HOST_ADDRESS);
    struct ifreq no_loopback = {.ifr_name = "lo", .ifr_addr = address_of("0.0.0.0")};
    struct rtentry route = {.rt_dst = address_of("127.0.0.1"),
                            .rt_gateway = address_of(GUEST_ADDRESS),
                            .rt_flags = RTF_UP | RTF_HOST | RTF_GATEWAY};
    int any = socket(AF_INET, SOCK_DGRAM, 0);
    require(!ioctl(any, SIOCSIFADDR, &no_loopback) && !ioctl(any, SIOCADDRT, &route),
            "a route to the guest");
    close(any);
    return tap;
}

void network_begin(struct guest *guest, bool has_cable) {
    guest->network = (struct device){.guest = guest,
                                     .kind = VIRTIO_NET,
                                     .source = VIRTIO_NET_INTERRUPT,
                                     .features = FEATURES,
                                     .configuration = {0x02, 0, 0, 0, 0, 2}, /* a local address */
                                     .notify = notify};
    guest->tap = guest->receiver_bell = -1;
    if (!has_cable)
        return;
    guest->tap = open_tap();
    guest->receiver_bell = eventfd(0, EFD_CLOEXEC);
    errno = pthread_create(&guest->receiver, NULL, receive, guest);
    require(!errno, "a thread for the network");
}

/* The interface stays, so that the client's last packets have somewhere to go. */
void network_end(struct guest *guest) {
    pthread_mutex_lock(&guest->lock);
    guest->ended = true;
    pthread_mutex_unlock(&guest->lock);
    if (guest->tap < 0)
        return;
    eventfd_write(guest->receiver_bell, 1);
    pthread_join(guest->receiver, NULL);
}
