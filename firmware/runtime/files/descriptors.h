/* Open files, and each thread's table of them. The kinds of file come from modules. */
#pragma once

#include "runtime/calls/calls.h"
#include "runtime/calls/linux_files.h"
#include "runtime/support/list.h"
#include "runtime/support/tree.h"
#include "runtime/threads/threads.h"

struct file;
struct transfer;

/* All but `mode` and `size` are optional. Nothing here waits: reading or writing gives -EAGAIN, and
 * file_changed() is called when it is worth trying again. */
struct file_kind {
    u32 mode, size; /* for stat, and of the struct that begins with the file */
    long (*read)(struct file *file, u64 buffer, u64 size); /* the buffer is present */
    long (*write)(struct file *file, u64 buffer, u64 size);
    u32 (*poll)(struct file *file); /* a set of enum poll_event; without it, always ready */
    u64 (*unread)(struct file *file);
    /* In place of read and write, for a kind that has to see the whole call. Gives 0 once the call
     * may end. */
    long (*transfer)(struct transfer *transfer);
    long (*seek)(struct file *file, long offset, enum whence whence); /* gives the new position */
    long (*ioctl)(struct file *file, u32 request, u64 address);
    void (*describe)(struct file *file, struct status *status);
    void (*close)(struct file *file);
    long (*sync)(struct file *file);
    long (*evict)(u64 start, u64 end); /* from its cache */
    bool (*is_write_sealed)(struct file *file);
    const char *name; /* in /proc, if it has no mode */
    bool maps_zeros;
};

struct file {
    const struct file_kind *kind;
    u32 users, flags;
    u64 position;
    struct object *inode;  /* what it was opened from, or else made when first needed */
    struct object *object; /* the inode, if its bytes can be read at any offset */
    u64 timeouts[2];       /* how long reading and writing wait, or 0 for ever */
    struct tree pollers;   /* threads in poll() or select() that may be waiting for it */
    struct list watches;   /* of epoll */
    struct {
        int id; /* a process or a thread, or a negated group */
        int descriptor;
        u8 signal;
        bool is_thread;
    } owner; /* who gets its signals */
    u8 flock;
    bool is_counted; /* among its inode's opens */
};

/* What the manager, and the modules, ask of the vfs and network modules once those are loaded. */
extern struct file_hooks {
    /* vfs */
    void (*describe)(struct object *inode, struct status *status);
    long (*fcntl)(struct file *file, u32 command, u64 value);
    void (*close_descriptor)(struct file *file, const void *table);
    void (*closing)(struct file *file);
    long (*make_socket)(const char *path, struct object **inode); /* which the caller drops */
    long (*find_socket)(const char *path, struct object **inode);
    long (*open_program_at)(u64 descriptor, u64 path, u64 flags, struct object **file);
    long (*process_behind)(const struct file *file); /* the id in /proc/ID, or -EBADF */
    /* network */
    void (*tell_waiters)(struct file *file, u32 events);
    void (*forget_waiters)(struct file *file);
} file_hooks;

static inline bool is_readable(const struct file *file) {
    return !(file->flags & (O_WRONLY | O_PATH));
}
static inline bool is_writable(const struct file *file) {
    return (file->flags ^ file->flags >> 1) & 1;
}

/* files.c */
void *file_new(const struct file_kind *kind, u64 flags); /* zeroed, with one user */
struct file *file_hold(struct file *file);
void file_drop(struct file *file);
void file_announce(struct file *file, u32 events); /* that these may have come about */
static inline void file_changed(struct file *file) { file_announce(file, ~0U); }
struct status file_status(struct file *file);
/* As thread_block(). The file stays open until the call ends, whatever is closed meanwhile. */
long file_wait(struct file *file, const void *awaited);
/* What to await where one thread may take all there is. They wake one after another, for as long
 * as each one's call ends. */
static inline const void *turn_at(const struct file *file) { return &file->users; }
void file_let_go(struct thread *thread);

/* descriptors.c; each gives NULL for a number that is not open. */
struct file *file_of(const struct thread *thread, u64 descriptor);
struct file *file_at(u64 descriptor); /* NULL too if it is only a path */
#define FILE_OR_FAIL(found)                                                                        \
    ({                                                                                             \
        struct file *opened = (found);                                                             \
        if (!opened)                                                                               \
            return -EBADF;                                                                         \
        opened;                                                                                    \
    })
#define FILE_AT(descriptor) FILE_OR_FAIL(file_at(descriptor))
#define FILE_OR_PATH_AT(descriptor) FILE_OR_FAIL(file_of(current, descriptor))
#define FILE_OF_CALL(descriptor) FILE_OR_FAIL(current->held ?: file_at(descriptor))

long descriptor_from(const struct thread *thread, u64 number); /* the next open one, or -1 */
long descriptor_free(u64 from);                                /* the lowest, or -EMFILE */
bool closes_on_exec(const struct thread *thread, u64 descriptor);
void set_closes_on_exec(u64 descriptor, bool closes);
/* Takes over the caller's use of the file, even in failing. Of `flags`, O_CLOEXEC counts. */
long descriptor_add(struct file *file, u64 flags);
long descriptor_add_from(u64 number, struct file *file, u64 flags);
/* Likewise for two, whose numbers go to the program's array. */
long descriptor_add_pair(struct file *first, struct file *second, u64 flags, u64 address);
u64 descriptor_slots(void); /* all open ones lie below it */
void descriptors_copy(struct thread *child);
void descriptors_share(struct thread *child);
void descriptors_unshare(void);
void descriptors_close(struct thread *thread, bool only_for_exec);

/* streams.c */
extern const struct file_kind stream_kind;
extern u64 standard_input_taken;
struct file *stream_new(u64 number, u64 flags);
void open_standard_streams(void);
