/* The files of /proc and /sys, whose inodes are made as a path is walked, and their text when it is
 * read. */
#pragma once

#include "runtime/modules/vfs/inodes.h"

/* What is printed, and what about. */
struct text {
    struct object bytes;
    const struct process *process;
    u32 thread; /* the process's own id, outside its folder `task` */
    u32 index;  /* the number in the last name that has one */
};

struct template {
    const char *name; /* the last of a folder's has none */
    const char *fixed;
    void (*print)(struct text *text); /* a file's content, or a link's target */
    long (*write)(const struct text *to, const char *bytes, u64 size);
    const struct template *entries;         /* a folder's */
    struct inode *(*lead)(struct text *of); /* a link's that no path could stand for, or NULL */
    /* It stands for many, whose names end in a number. Gives the least from `number` on, or -1. */
    long (*next)(const struct text *of, u64 number);
    bool is_link, is_process, is_thread;
};

/* generated.c */
extern const struct file_kind generated_kind;
struct inode *mount_generated(const char *name, const struct template *top, enum mount mount);
struct inode *generated_find(struct inode *folder, const char *text, u64 size); /* or NULL */
/* The first entry from `*position` on, which it moves there; or NULL. */
struct inode *generated_from(struct inode *folder, u64 *position);
void generated_sweep(void); /* lets go of all that those two gave */
struct inode *generated_lead(const struct inode *link);
long generated_target(const struct inode *link, char buffer[PATH_MAX]); /* gives its length */

#define DIGITS 24
u64 write_number(char out[DIGITS], u64 value, unsigned base); /* gives its length */
/* Knows %s, and %lu, %lo and %lx, which may have a width. */
void print_bytes(struct text *text, const char *bytes, u64 size);
void print(struct text *text, const char *pattern, ...) __attribute__((format(printf, 2, 3)));
void print_path(struct text *text, const struct inode *inode);

/* processes.c and machine.c */
extern const struct template process_entries[], proc_top, sys_top;
long next_process(const struct text *, u64 id);
void print_mounts(struct text *text);
void print_mount_details(struct text *text);
