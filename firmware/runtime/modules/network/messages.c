/* The calls that send and receive, and control messages. */
#include "runtime/modules/network/sockets.h"

#define MOST_FILES 253
#define MOST_MESSAGES 1024

enum { SCM_RIGHTS = 1, SCM_CREDENTIALS, SCM_TIMESTAMP = 29, IP_PKTINFO = 8, IPV6_PKTINFO = 50 };

struct header {
    u64 name;
    u32 name_size;
    u64 vectors, count, control, control_size;
    u32 flags;
};

struct control {
    u64 size;
    u32 level, type;
};

void attach_files(struct datagram *datagram, const struct envelope *envelope) {
    datagram->file_count = envelope->file_count;
    if (envelope->file_count)
        datagram->files = (struct file **)allocate(envelope->file_count * sizeof(u64));
    for (u64 index = 0; index < envelope->file_count; index++)
        datagram->files[index] = file_hold(envelope->files[index]);
}

void add_control(struct envelope *envelope, enum level level, u32 type, const void *data,
                 u64 size) {
    struct vector *room = &envelope->control;
    struct control control = {min(sizeof control + size, room->size), level, type};
    envelope->flags |= control.size < sizeof control + size ? MSG_CTRUNC : 0;
    if (control.size < sizeof control)
        return;
    copy_out(room->buffer, &control, sizeof control);
    copy_out(room->buffer + sizeof control, data, control.size - sizeof control);
    u64 used = min(align_up(control.size, 8), room->size);
    room->buffer += used;
    room->size -= used;
}

static void add_files(const struct datagram *datagram, struct envelope *envelope, u32 flags) {
    int numbers[MOST_FILES];
    u64 count = 0;
    for (; count < datagram->file_count &&
           sizeof(struct control) + (count + 1) * sizeof *numbers <= envelope->control.size;
         count++) {
        numbers[count] = descriptor_add(file_hold(datagram->files[count]),
                                        flags & MSG_CMSG_CLOEXEC ? O_CLOEXEC : 0);
        if (numbers[count] < 0)
            break;
    }
    envelope->flags |= count < datagram->file_count ? MSG_CTRUNC : 0;
    if (count)
        add_control(envelope, SOL_SOCKET, SCM_RIGHTS, numbers, count * sizeof *numbers);
}

void open_envelope(const struct socket *socket, const struct datagram *datagram,
                   const struct transfer *transfer) {
    struct envelope *envelope = transfer->envelope;
    if (socket->options[TIME_STAMP] && socket->type != SOCK_STREAM) {
        struct linux_time time = time_of(datagram->time ?: clock_now(), MICROSECONDS);
        add_control(envelope, SOL_SOCKET, SCM_TIMESTAMP, &time, sizeof time);
    }
    if (socket->options[PASS_CREDENTIALS] && is_unix(socket))
        add_control(envelope, SOL_SOCKET, SCM_CREDENTIALS, (u32[3]){datagram->process},
                    sizeof(u32[3]));
    if (socket->options[PACKET_INFO6]) {
        u32 info[] = {0, 0, 0, 0, LOOPBACK_INDEX};
        write_host6((u8 *)info, datagram->destination);
        add_control(envelope, SOL_IPV6, IPV6_PKTINFO, info, sizeof info);
    }
    if (socket->options[PACKET_INFO] && datagram->destination != LOOPBACK6) {
        u32 host = __builtin_bswap32(datagram->destination),
            info[] = {LOOPBACK_INDEX,
                      is_multicast(datagram->destination) ? __builtin_bswap32(LOOPBACK) : host,
                      host};
        add_control(envelope, SOL_IP, IP_PKTINFO, info, sizeof info);
    }
    if (socket->rare)
        extra_hooks.add_controls(socket, datagram, envelope);
    add_files(datagram, envelope, transfer->flags);
}

static long read_files(struct envelope *envelope, u64 address, u64 count) {
    static struct file *files[MOST_FILES];
    if (envelope->file_count + count > MOST_FILES)
        return -EINVAL;
    envelope->files = files;
    for (int number; count--; address += sizeof number) {
        TRY(copy_in(&number, address, sizeof number));
        files[envelope->file_count++] = FILE_OR_PATH_AT(number);
    }
    return 0;
}

static long check_credentials(u64 address, u64 size) {
    u32 claimed[3];
    TRY(size == sizeof claimed ? copy_in(claimed, address, size) : -EINVAL);
    return claimed[0] == current->process->id && !claimed[1] && !claimed[2] ? 0 : refuse(EPERM);
}

/* A socket passes over the messages of other families. */
static long read_controls(const struct socket *socket, struct envelope *envelope,
                          struct vector rest) {
    for (struct control control; rest.size >= sizeof control;) {
        TRY(copy_in(&control, rest.buffer, sizeof control));
        if (control.size < sizeof control || control.size > rest.size)
            return -EINVAL;
        u64 data = rest.buffer + sizeof control, size = control.size - sizeof control;
        bool of_unix = control.level == SOL_SOCKET &&
                       (control.type == SCM_RIGHTS || control.type == SCM_CREDENTIALS);
        if (of_unix && is_unix(socket))
            TRY(control.type == SCM_RIGHTS ? read_files(envelope, data, size / sizeof(int))
                                           : check_credentials(data, size));
        if (!of_unix && (control.level == SOL_SOCKET || (is_ip(socket) && !is_tcp(socket)))) {
            need(MODULE_EXTRAS);
            TRY(extra_hooks.read_control(envelope, control.level, control.type,
                                         (struct vector){data, size}));
        }
        u64 used = min(align_up(control.size, 8), rest.size);
        rest = (struct vector){rest.buffer + used, rest.size - used};
    }
    return 0;
}

SYSTEM_CALL(206, sendto, u64 descriptor, u64 buffer, u64 size, u64 flags, u64 name, u64 name_size) {
    struct envelope envelope = {.name = {name, name ? (u32)name_size : 0}};
    struct transfer transfer = {&AS_SOCKET(FILE_OF_CALL(descriptor))->file, true, .flags = flags,
                                .envelope = &envelope};
    return transfer_use_buffer(&transfer, buffer, size) ?: transfer_run(&transfer);
}

SYSTEM_CALL(207, recvfrom, u64 descriptor, u64 buffer, u64 size, u64 flags, u64 name,
            u64 size_address) {
    struct socket *socket = AS_SOCKET(FILE_OF_CALL(descriptor));
    struct envelope envelope = {};
    struct transfer transfer = {&socket->file, .flags = flags, .envelope = &envelope};
    long result = TRY(transfer_use_buffer(&transfer, buffer, size) ?: transfer_run(&transfer));
    return name ? write_address(socket, envelope.source, name, size_address) ?: result : result;
}

static long transfer_message(struct socket *socket, u64 address, u32 flags, bool writing) {
    struct header header;
    TRY(copy_in(&header, address, sizeof header));
    if (header.count > MOST_MESSAGES || (header.name && (int)header.name_size < 0))
        return header.count > MOST_MESSAGES ? -EMSGSIZE : -EINVAL;
    struct envelope envelope = {{header.name, header.name ? header.name_size : 0},
                                {header.control, header.control ? header.control_size : 0},
                                .flags = flags & MSG_CMSG_CLOEXEC};
    struct transfer transfer = {&socket->file, writing, .flags = flags, .envelope = &envelope};
    TRY(transfer_use_vectors(&transfer, header.vectors, header.count));
    if (writing)
        return read_controls(socket, &envelope,
                             (struct vector){header.control, header.control_size})
                   ?: transfer_run(&transfer);
    long result = TRY(transfer_run(&transfer));
    header.control_size = envelope.control.buffer - header.control;
    header.flags = envelope.flags;
    TRY(copy_out(address, &header, offsetof(struct header, flags) + sizeof header.flags));
    return header.name ? write_address(socket, envelope.source, header.name,
                                       address + offsetof(struct header, name_size))
                             ?: result
                       : result;
}

SYSTEM_CALL(211, sendmsg, u64 descriptor, u64 address, u64 flags) {
    return transfer_message(AS_SOCKET(FILE_OF_CALL(descriptor)), address, flags, true);
}

SYSTEM_CALL(212, recvmsg, u64 descriptor, u64 address, u64 flags) {
    return transfer_message(AS_SOCKET(FILE_OF_CALL(descriptor)), address, flags, false);
}

/* While it waits, the call's progress is the count of messages above that of the next one's bytes.
 */
static long transfer_messages(u64 descriptor, u64 address, u32 count, u32 flags, bool writing,
                              u64 timeout) {
    struct entry {
        struct header header;
        u32 size;
    };
    struct socket *socket = AS_SOCKET(FILE_OF_CALL(descriptor));
    u64 done = current->progress >> 32;
    current->progress = (u32)current->progress;
    for (; done < min(count, MOST_MESSAGES); done++, current->progress = 0) {
        if (done && timeout && TRY(call_expires_after(timeout)))
            break;
        u64 entry = address + done * sizeof(struct entry);
        bool hasty = done && (flags & MSG_WAITFORONE || signals_due(current));
        long result = transfer_message(socket, entry, flags | (hasty ? MSG_DONTWAIT : 0), writing);
        if (result <= BLOCKED) {
            current->progress |= done << 32;
            return result;
        }
        if (result >= 0)
            result = copy_out(entry + offsetof(struct entry, size), &result, sizeof(u32));
        if (result < 0)
            return done ? (long)done : result;
    }
    return done;
}

SYSTEM_CALL(269, sendmmsg, u64 descriptor, u64 address, u64 count, u64 flags) {
    return transfer_messages(descriptor, address, count, flags & ~MSG_WAITFORONE, true, 0);
}

/* As under Linux, the time limit is looked at only after each message. */
SYSTEM_CALL(243, recvmmsg, u64 descriptor, u64 address, u64 count, u64 flags, u64 timeout) {
    TRY(call_expires_after(timeout));
    return transfer_messages(descriptor, address, count, flags, false, timeout);
}
