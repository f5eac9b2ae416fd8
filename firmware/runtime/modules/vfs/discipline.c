/* A terminal's line discipline, as termios(3) describes it. */
#include "runtime/modules/vfs/terminals.h"

static bool is_on(const struct terminal *terminal, u32 local) {
    return (terminal->modes.local & local) == local;
}
static bool is_key(const struct terminal *terminal, unsigned key, u8 byte) {
    return byte && terminal->modes.keys[key] == byte;
}
static bool is_control(u8 byte) {
    return (byte < ' ' || byte == 0x7f) && byte != '\t' && byte != '\n';
}

void show(struct terminal *terminal, u8 byte) {
    u32 modes = terminal->modes.output & OPOST ? terminal->modes.output : 0;
    if (byte == '\n' && modes & ONLCR)
        queue_add(&terminal->shown, "\r", 1);
    queue_add(&terminal->shown, byte == '\r' && modes & OCRNL ? (const u8 *)"\n" : &byte, 1);
}

static void echo(struct terminal *terminal, u8 byte) {
    bool as_letter = is_control(byte) && is_on(terminal, ECHOCTL);
    if (!is_on(terminal, ECHO) && !(byte == '\n' && is_on(terminal, ICANON | ECHONL)))
        return;
    if (as_letter)
        show(terminal, '^');
    show(terminal, as_letter ? byte ^ 0x40 : byte);
}

/* A line that is too long loses its last bytes, but can still be ended. */
bool has_room_to_type(const struct terminal *terminal) {
    return terminal->added - terminal->taken < TYPED_SIZE - 1 || terminal->ready == terminal->taken;
}

static void add(struct terminal *terminal, u8 byte, bool ends_line) {
    if (terminal->added - terminal->taken >= TYPED_SIZE - !ends_line)
        return;
    terminal->typed[terminal->added % TYPED_SIZE] = byte;
    terminal->ends_line[terminal->added++ % TYPED_SIZE] = ends_line;
    if (ends_line || !is_on(terminal, ICANON))
        terminal->ready = terminal->added;
}

static bool is_in_word(u8 byte) {
    return byte == '_' || (u8)(byte - '0') < 10 || (u8)((byte | 0x20) - 'a') < 26;
}

static void erase(struct terminal *terminal, unsigned key) {
    bool rubs_out = is_on(terminal, key == VKILL    ? ECHOE | ECHOK | ECHOKE
                                    : key == VERASE ? ECHOE
                                                    : 0);
    if (!rubs_out && terminal->added > terminal->ready) {
        echo(terminal, terminal->modes.keys[key]);
        if (key == VKILL && is_on(terminal, ECHOK))
            echo(terminal, '\n');
    }
    for (bool seen_word = false; terminal->added > terminal->ready;) {
        u8 byte = terminal->typed[(terminal->added - 1) % TYPED_SIZE];
        if (key == VWERASE && seen_word && !is_in_word(byte))
            break;
        seen_word |= is_in_word(byte);
        terminal->added--;
        unsigned width = !is_control(byte) ? 1 : is_on(terminal, ECHOCTL) ? 2 : 0;
        while (rubs_out && is_on(terminal, ECHO) && width--)
            queue_add(&terminal->shown, "\b \b", 3);
        if (key == VERASE)
            break;
    }
}

static void edit(struct terminal *terminal, u8 byte) {
    bool extended = is_on(terminal, IEXTEN);
    if (is_key(terminal, VERASE, byte) || is_key(terminal, VKILL, byte))
        return erase(terminal, is_key(terminal, VERASE, byte) ? VERASE : VKILL);
    if (extended && is_key(terminal, VWERASE, byte))
        return erase(terminal, VWERASE);
    if (is_key(terminal, VEOF, byte))
        return add(terminal, 0, true);
    terminal->takes_literally = extended && is_key(terminal, VLNEXT, byte);
    if (terminal->takes_literally) {
        queue_add(&terminal->shown, "^\b", is_on(terminal, ECHO | ECHOCTL) ? 2 : 0);
        return;
    }
    echo(terminal, byte);
    add(terminal, byte,
        byte == '\n' || is_key(terminal, VEOL, byte) ||
            (extended && is_key(terminal, VEOL2, byte)));
}

static int signal_for(const struct terminal *terminal, u8 byte) {
    enum { INTERRUPT = 2, QUIT };
    return is_key(terminal, VINTR, byte)   ? INTERRUPT
           : is_key(terminal, VQUIT, byte) ? QUIT
           : is_key(terminal, VSUSP, byte) ? SIGTSTP
                                           : 0;
}

void type(struct terminal *terminal, u8 byte) {
    u32 modes = terminal->modes.input;
    byte &= modes & ISTRIP ? 0x7f : 0xff;
    if (terminal->takes_literally) {
        terminal->takes_literally = false;
        echo(terminal, byte);
        return add(terminal, byte, false);
    }
    if (modes & IXON && (is_key(terminal, VSTOP, byte) || is_key(terminal, VSTART, byte))) {
        terminal->is_stopped = !is_key(terminal, VSTART, byte);
        return;
    }
    terminal->is_stopped &= !(modes & IXANY);
    if (is_on(terminal, ISIG) && signal_for(terminal, byte)) {
        if (!is_on(terminal, NOFLSH))
            terminal->ready = terminal->added = terminal->taken;
        terminal->is_stopped = false;
        signal_foreground(terminal, signal_for(terminal, byte));
        return echo(terminal, byte);
    }
    if (byte == '\r' && modes & IGNCR)
        return;
    byte = byte == '\r' && modes & ICRNL ? '\n' : byte == '\n' && modes & INLCR ? '\r' : byte;
    if (is_on(terminal, ICANON))
        return edit(terminal, byte);
    echo(terminal, byte);
    add(terminal, byte, false);
}

/* VTIME counts tenths of a second: from the start with no VMIN, and otherwise from the last byte.
 */
static long await_more(const struct terminal *terminal, const struct transfer *transfer,
                       bool got_some) {
    u64 least = terminal->modes.keys[VMIN], tenths = terminal->modes.keys[VTIME];
    if (transfer->done >= max(least, 1) || !transfer->left || (!least && !tenths))
        return 0;
    if (tenths && (least ? got_some : !current->retrying))
        current->deadline = ticks_now() + tenths * launch.timer_frequency / 10;
    return ticks_now() >= current->deadline ? 0 : -EAGAIN;
}

long read_typed(struct terminal *terminal, struct transfer *transfer) {
    u64 first = terminal->taken;
    while (terminal->taken < terminal->ready) {
        u8 *byte = &terminal->typed[terminal->taken % TYPED_SIZE];
        bool ends = is_on(terminal, ICANON) && terminal->ends_line[terminal->taken % TYPED_SIZE];
        bool is_end_of_file = ends && !*byte;
        if (!transfer->left && !(is_end_of_file && transfer->done))
            break;
        TRY(transfer_copy(transfer, byte, !is_end_of_file));
        terminal->taken++;
        if (ends)
            break;
    }
    if (!is_on(terminal, ICANON))
        return await_more(terminal, transfer, terminal->taken > first);
    return terminal->taken > first || !transfer->left ? 0 : -EAGAIN;
}

/* What was typed before lines begin or end counts as one. */
void set_modes(struct terminal *terminal, struct modes modes) {
    if ((terminal->modes.local ^ modes.local) & ICANON && terminal->added > terminal->taken) {
        memset(terminal->ends_line, false, sizeof terminal->ends_line);
        terminal->ends_line[(terminal->added - 1) % TYPED_SIZE] = true;
        terminal->ready = terminal->added;
    }
    terminal->is_stopped &= (bool)(modes.input & IXON);
    terminal->modes = modes;
}
