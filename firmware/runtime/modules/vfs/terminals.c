#include "runtime/modules/vfs/terminals.h"

#include "runtime/loading/modules.h"
#include "runtime/modules/vfs/generated.h"

#define SHOWN_SIZE 0x10000

struct end {
    struct file file;
    struct terminal *terminal;
    struct link link;
    bool is_master;
};

static struct tree controlling; /* terminals, by their sessions */
static struct inode *slaves;    /* /dev/pts */
static const struct file_kind terminal_kind;

static struct end *end_of(struct file *file) { return (struct end *)file; }

static struct terminal *own_terminal(void) {
    return MEMBER_AT(tree_at(&controlling, current->process->session), struct terminal, by_session);
}

static void terminal_changed(const struct terminal *terminal) {
    each_linked(struct end, end, &terminal->ends, link) file_changed(&end->file);
}

void signal_foreground(const struct terminal *terminal, int signal) {
    if (terminal->group)
        hooks.signal_owner(-(int)terminal->group, signal, 0, 0);
}

static bool is_hung_up(const struct end *end) {
    return end->is_master ? end->terminal->had_slave && !end->terminal->slaves
                          : !end->terminal->has_master;
}

static bool can_write(const struct end *end) {
    const struct terminal *terminal = end->terminal;
    return end->is_master ? has_room_to_type(terminal)
                          : !terminal->is_stopped && terminal->shown.size < SHOWN_SIZE;
}

static u64 unread(struct file *file) {
    const struct terminal *terminal = end_of(file)->terminal;
    return end_of(file)->is_master ? terminal->shown.size : terminal->ready - terminal->taken;
}

static long write_end(const struct end *end, struct transfer *transfer) {
    if (!end->is_master && is_hung_up(end))
        return -EIO;
    for (u8 byte; transfer->left; (end->is_master ? type : show)(end->terminal, byte))
        TRY(can_write(end) ? transfer_copy(transfer, &byte, 1) : -EAGAIN);
    return 0;
}

static long read_end(struct end *end, struct transfer *transfer) {
    if (!end->is_master)
        return is_hung_up(end) ? 0 : read_typed(end->terminal, transfer);
    struct queue *shown = &end->terminal->shown;
    u64 size = min(shown->size, transfer->left);
    if (!shown->size)
        return is_hung_up(end) ? -EIO : -EAGAIN;
    TRY(queue_copy_out(shown, 0, transfer, size));
    queue_drop(shown, size);
    return 0;
}

static long check_foreground(const struct end *end, enum signal signal) {
    bool in_background = !end->is_master && end->terminal->group != current->process->group &&
                         own_terminal() == end->terminal;
    return in_background ? hooks.stop_background_job(signal) : 0;
}

static long transfer_end(struct transfer *transfer) {
    struct end *end = end_of(transfer->file);
    if (!transfer->writing || end->terminal->modes.local & TOSTOP)
        TRY(check_foreground(end, transfer->writing ? SIGTTOU : SIGTTIN));
    u64 before = transfer->done;
    long error = transfer->writing ? write_end(end, transfer) : read_end(end, transfer);
    if (transfer->done > before)
        terminal_changed(end->terminal);
    return error;
}

static u32 poll_end(struct file *file) {
    const struct end *end = end_of(file);
    if (!end->is_master && is_hung_up(end))
        return READABLE | WRITABLE | POLLERR | POLLHUP;
    return (unread(file) ? READABLE : 0) | (can_write(end) ? WRITABLE : 0) |
           (is_hung_up(end) ? POLLHUP : 0);
}

static void leave_session(struct terminal *terminal) {
    tree_remove(&controlling, &terminal->by_session);
    terminal->group = 0;
}

void end_session(u32 session) {
    each_member_at(struct terminal, terminal, &controlling, by_session, session) {
        signal_foreground(terminal, SIGHUP);
        leave_session(terminal);
    }
}

/* Only the leader of a session that has none may take a terminal, and none that is in use. */
static long take_control(struct terminal *terminal) {
    const struct process *process = current->process;
    if (process->session == process->id && own_terminal() == terminal)
        return 0;
    if (process->session != process->id || own_terminal() || terminal->by_session.height)
        return -EPERM;
    tree_insert(&controlling, &terminal->by_session, process->session);
    terminal->group = process->group;
    return 0;
}

static struct file *open_end(struct terminal *terminal, struct inode *inode, u64 flags,
                             bool is_master) {
    struct end *end = open_as(&terminal_kind, inode, flags);
    end->terminal = terminal;
    end->is_master = is_master;
    list_append(&terminal->ends, &end->link);
    terminal->slaves += !is_master;
    terminal->had_slave |= !is_master;
    if (!is_master && !(flags & O_NOCTTY) && is_readable(&end->file))
        take_control(terminal);
    return &end->file;
}

static void discard(struct terminal *terminal, bool typed, bool shown) {
    if (typed)
        terminal->ready = terminal->added = terminal->taken;
    if (shown)
        queue_drop(&terminal->shown, terminal->shown.size);
}

enum : u32 {
    TCGETS = 0x5401,
    TCSETS,
    TCSETSW,
    TCSETSF,
    TCSBRK = 0x5409,
    TCXONC,
    TCFLSH,
    TIOCSCTTY = 0x540e,
    TIOCGPGRP,
    TIOCSPGRP,
    TIOCGWINSZ = 0x5413,
    TIOCSWINSZ,
    TIOCNOTTY = 0x5422,
    TCSBRKP = 0x5425,
    TIOCGSID = 0x5429,
    TIOCGPTPEER = 0x5441,
    TIOCGPTN = 0x80045430,
    TIOCSPTLCK = 0x40045431
};

static long control_job(const struct end *end, u32 request, u64 address) {
    struct terminal *terminal = end->terminal;
    bool is_own =
        terminal->by_session.height && terminal->by_session.key == current->process->session;
    int group;
    if (!is_own && !(end->is_master && request == TIOCGPGRP))
        return -ENOTTY;
    switch (request) {
    case TIOCGPGRP: return copy_out(address, &terminal->group, sizeof terminal->group);
    case TIOCGSID: return copy_out(address, &current->process->session, sizeof(int));
    case TIOCNOTTY:
        if (current->process->session != current->process->id)
            return refuse(EPERM);
        signal_foreground(terminal, SIGHUP);
        signal_foreground(terminal, SIGCONT);
        leave_session(terminal);
        return 0;
    default:
        TRY(copy_in(&group, address, sizeof group) ?: group < 0 ? -EINVAL : 0);
        each_member(struct process, process, &processes, by_id) {
            if (process->group == (u32)group)
                return process->session == current->process->session ? (terminal->group = group, 0)
                                                                     : -EPERM;
        }
        return -ESRCH;
    }
}

static long control_master(struct terminal *terminal, u32 request, u64 argument) {
    int locked;
    if (request == TIOCGPTN)
        return copy_out(argument, &terminal->number, sizeof terminal->number);
    if (request == TIOCGPTPEER)
        return terminal->is_locked
                   ? -EIO
                   : descriptor_add(open_end(terminal, terminal->inode, argument, false), argument);
    TRY(copy_in(&locked, argument, sizeof locked));
    terminal->is_locked = locked;
    return 0;
}

static long control_end(struct file *file, u32 request, u64 argument) {
    enum { INPUT, OUTPUT, BOTH };
    const struct end *end = end_of(file);
    struct terminal *terminal = end->terminal;
    struct modes modes;
    u16 window[4];
    if (!end->is_master && is_hung_up(end))
        return -EIO;
    if ((request >= TCSETS && request <= TCFLSH) || request == TCSBRKP || request == TIOCSPGRP) {
        long error = check_foreground(end, SIGTTOU);
        TRY(error == -EIO && request == TIOCSPGRP ? -ENOTTY : error);
    }
    switch (request) {
    case TCGETS: return copy_out(argument, &terminal->modes, sizeof terminal->modes);
    case TIOCGWINSZ: return copy_out(argument, terminal->window, sizeof terminal->window);
    case TIOCOUTQ: return copy_out(argument, &(int){0}, sizeof(int));
    case TCSBRK:
    case TCSBRKP: return 0; /* output never waits to be sent, and a break means nothing here */
    case TIOCSCTTY: return take_control(terminal);
    case TIOCGPGRP ... TIOCSPGRP:
    case TIOCGSID:
    case TIOCNOTTY: return control_job(end, request, argument);
    case TIOCGPTN:
    case TIOCGPTPEER:
    case TIOCSPTLCK: return end->is_master ? control_master(terminal, request, argument) : -ENOTTY;
    case TCSETS ... TCSETSF:
        TRY(copy_in(&modes, argument, sizeof modes));
        discard(terminal, request == TCSETSF, false);
        set_modes(terminal, modes);
        break;
    case TIOCSWINSZ:
        TRY(copy_in(window, argument, sizeof window));
        if (memcmp(window, terminal->window, sizeof window) != 0)
            signal_foreground(terminal, SIGWINCH);
        memcpy(terminal->window, window, sizeof window);
        break;
    case TCFLSH:
        TRY((u32)argument > BOTH ? -EINVAL : 0);
        discard(terminal, (u32)argument != OUTPUT && !end->is_master,
                (u32)argument != OUTPUT && end->is_master);
        break;
    case TCXONC:
        TRY((u32)argument > 1 || end->is_master ? refuse(EINVAL) : 0);
        terminal->is_stopped = !(u32)argument;
        break;
    default: return refuse(ENOTTY);
    }
    terminal_changed(terminal);
    return 0;
}

static void close_end(struct file *file) {
    struct end *end = end_of(file);
    struct terminal *terminal = end->terminal;
    list_remove(&terminal->ends, &end->link);
    terminal->slaves -= !end->is_master;
    if (end->is_master) {
        if (terminal->by_session.height) {
            hooks.signal_owner(terminal->by_session.key, SIGHUP, 0, 0);
            hooks.signal_owner(terminal->by_session.key, SIGCONT, 0, 0);
        }
        leave_session(terminal);
        terminal->has_master = false;
        terminal->inode->terminal = NULL;
        if (!is_removed(terminal->inode))
            name_remove(name_of(terminal->inode));
        object_drop(&terminal->inode->object);
    }
    terminal_changed(terminal);
    if (!terminal->ends.first) {
        discard(terminal, false, true);
        release(terminal, sizeof *terminal);
    }
}

static const struct file_kind terminal_kind = {
    S_IFCHR,      sizeof(struct end),   .poll = poll_end,  unread,
    transfer_end, .ioctl = control_end, .close = close_end};

static long open_master(struct file **file, struct inode *inode, u64 flags) {
    static const struct modes usual = {ICRNL | IXON,
                                       OPOST | ONLCR,
                                       0xbf /* 38,400 baud, 8 bits */,
                                       ISIG | ICANON | ECHO | ECHOE | ECHOK | ECHOCTL | ECHOKE |
                                           IEXTEN,
                                       0,
                                       {3, 28, 127, 21, 4, 0, 1, 0, 17, 19, 26, 0, 18, 15, 23, 22}};
    char text[DIGITS];
    u64 number = 0;
    while (name_find(slaves, text, write_number(text, number, 10)))
        number++;
    if (DEVICE_PTS + number > DEVICE_LAST_PTS || is_removed(slaves))
        return -ENOSPC;
    struct terminal *terminal = allocate(sizeof *terminal);
    terminal->modes = usual;
    terminal->number = number;
    terminal->has_master = terminal->is_locked = true;
    terminal->inode =
        name_add(slaves, text, write_number(text, number, 10), inode_new(S_IFCHR | 0620));
    terminal->inode->device = DEVICE_PTS + number;
    terminal->inode->terminal = terminal;
    object_hold(&terminal->inode->object);
    *file = open_end(terminal, inode, flags, true);
    return 0;
}

void start_terminals(struct inode *folder) { slaves = inode_of(object_hold(&folder->object)); }

long open_terminal(struct file **file, struct inode *inode, u64 flags) {
    if (inode->device == DEVICE_PTMX)
        return open_master(file, inode, flags);
    struct terminal *terminal = inode->device == DEVICE_TTY ? own_terminal() : inode->terminal;
    if (!terminal || terminal->is_locked)
        return inode->device == DEVICE_TTY ? -ENXIO : -EIO;
    *file = open_end(terminal, inode, flags, false);
    return 0;
}
