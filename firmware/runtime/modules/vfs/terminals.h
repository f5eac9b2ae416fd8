/* Pseudo-terminals. What the master writes passes through the line discipline to the slave. */
#pragma once

#include "runtime/modules/queue.h"
#include "runtime/modules/vfs/inodes.h"

enum { ISTRIP = 0x20, INLCR = 0x40, IGNCR = 0x80, ICRNL = 0x100, IXON = 0x400, IXANY = 0x800 };
enum { OPOST = 1, ONLCR = 4, OCRNL = 8 };
enum {
    ISIG = 1,
    ICANON,
    ECHO = 8,
    ECHOE = 0x10,
    ECHOK = 0x20,
    ECHONL = 0x40,
    NOFLSH = 0x80,
    TOSTOP = 0x100,
    ECHOCTL = 0x200,
    ECHOKE = 0x800,
    IEXTEN = 0x8000
};
enum {
    VINTR,
    VQUIT,
    VERASE,
    VKILL,
    VEOF,
    VTIME,
    VMIN,
    VSTART = 8,
    VSTOP,
    VSUSP,
    VEOL,
    VWERASE = 14,
    VLNEXT,
    VEOL2
};

#define TYPED_SIZE 4096

struct terminal {
    struct modes {
        u32 input, output, control, local;
        u8 discipline, keys[19];
    } modes;
    u16 window[4];
    struct inode *inode; /* the slave's */
    struct node by_session;
    struct list ends;
    u32 number, group, slaves;
    bool has_master, had_slave, is_locked, is_stopped, takes_literally;
    struct queue shown; /* for the master to read */
    /* A ring for the slave to read. Below `ready` are whole lines; what follows can be erased. */
    u64 taken, ready, added;
    u8 typed[TYPED_SIZE];
    bool ends_line[TYPED_SIZE];
};

/* terminals.c */
void start_terminals(struct inode *folder); /* of the slaves */
void end_session(u32 session);
void signal_foreground(const struct terminal *terminal, int signal);
long open_terminal(struct file **file, struct inode *inode, u64 flags);

/* discipline.c */
void show(struct terminal *terminal, u8 byte);
bool has_room_to_type(const struct terminal *terminal);
void type(struct terminal *terminal, u8 byte);
long read_typed(struct terminal *terminal, struct transfer *transfer);
void set_modes(struct terminal *terminal, struct modes modes);
