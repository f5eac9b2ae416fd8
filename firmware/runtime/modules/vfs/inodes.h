/* A file system in the enclave's memory. What the host supplied is read in when first used. */
#pragma once

#include "runtime/files/transfer.h"
#include "runtime/loading/launch.h"
#include "runtime/modules/extras/extras.h"

#define NAME_MAX 255
#define DEVICE(major, minor) ((major) << 8 | (minor))

enum device : u16 {
    DEVICE_STDIN = 1,
    DEVICE_STDOUT,
    DEVICE_STDERR,
    DEVICE_NULL = DEVICE(1, 3),
    DEVICE_ZERO = DEVICE(1, 5),
    DEVICE_FULL = DEVICE(1, 7),
    DEVICE_RANDOM = DEVICE(1, 8),
    DEVICE_URANDOM = DEVICE(1, 9),
    DEVICE_TTY = DEVICE(5, 0),
    DEVICE_PTMX = DEVICE(5, 2),
    DEVICE_PTS = DEVICE(136, 0),
    DEVICE_LAST_PTS = DEVICE(143, 255),
    DEVICE_DISK = DEVICE(254, 0),
};

/* The last is that of pipes, sockets and the other files that have no path. */
enum mount : u8 { MOUNT_ROOT, MOUNT_PROC, MOUNT_SYS, MOUNT_NONE };
enum seal {
    SEAL_SEALS = 1,
    SEAL_SHRINK = 2,
    SEAL_GROW = 4,
    SEAL_WRITE = 8,
    SEAL_FUTURE_WRITE = 16
};
enum { S_ISGID = 02000, S_ISUID = 04000 };

struct inode {
    struct object object; /* each listed name of it is a user */
    u32 mode, links, user, group;
    u64 number;
    struct linux_time accessed, modified, changed;
    u16 device; /* these three are of the enums above */
    u8 mount;
    u8 seals;
    bool packed;      /* its content is still in the input */
    bool built_in;    /* and not yet written to */
    bool linkable;    /* though it has no name */
    bool has_run : 1; /* as a program */
    bool has_leases : 1;
    bool of_host : 1;   /* see struct host_files */
    u32 opens, writers; /* a regular file's open files, and those of them that may write */
    struct list names, marks;
    struct locks *locks;
    struct attribute *attributes;
    union {
        struct measured content; /* while it is packed */
        struct {
            struct tree by_hash, by_serial;
        } entries; /* a folder's */
        struct {
            const struct template *template;
            struct inode *given; /* the host's folder at the same path, whose files come first */
            u32 process, thread, index;
        } generated;
        struct pipe *pipe;
        struct terminal *terminal;
        const char *kind_name;
    };
};

/* A name that is not listed in its folder belongs to its inode, and keeps the folder. It is the
 * last that a removed file had, or a generated file's. */
struct name {
    struct node by_hash, by_serial;
    struct link of_inode;
    struct inode *inode, *folder;
    u8 size;
    char text[];
};

static inline struct inode *inode_of(struct object *object) { return (struct inode *)object; }
static inline u32 type_of(const struct inode *inode) { return inode->mode & S_IFMT; }
static inline bool is_folder(const struct inode *inode) { return type_of(inode) == S_IFDIR; }
static inline bool is_link(const struct inode *inode) { return type_of(inode) == S_IFLNK; }
static inline bool is_regular(const struct inode *inode) { return type_of(inode) == S_IFREG; }
static inline bool is_generated(const struct inode *inode) {
    return inode->mount == MOUNT_PROC || inode->mount == MOUNT_SYS;
}
static inline bool is_hosts(const struct inode *inode) { return inode->of_host; }
static inline struct name *name_of(const struct inode *inode) {
    return LINKED_AT(inode->names.first, struct name, of_inode);
}
static inline bool is_listed(const struct name *name) { return name->by_hash.height; }
static inline bool is_removed(const struct inode *inode) {
    return inode->mount == MOUNT_ROOT && name_of(inode) && !is_listed(name_of(inode));
}
static inline struct inode *parent_of(struct inode *folder) {
    return name_of(folder) ? name_of(folder)->folder : folder;
}

/* inodes.c */
extern struct inode *root;
struct linux_time file_time_now(void);
struct inode *as_inode(struct object *object); /* NULL for any other object */
struct inode *inode_new(u32 mode);
struct inode *inode_new_in(const struct inode *folder, u32 mode); /* as the umask allows */
struct inode *inode_packed(u32 mode, const struct measured *content);
struct inode *inode_for(struct file *file);  /* makes one if it has none */
struct inode *unpacked(struct inode *inode); /* before its content or its names are used */
void inode_modified(struct inode *inode);
void inode_accessed(const struct file *file);
struct name *name_find(struct inode *folder, const char *text, u64 size);
struct name *name_from(struct inode *folder, u64 serial); /* in the order of their making */
struct name *name_after(const struct name *name);
struct inode *name_add(struct inode *folder, const char *text, u64 size, struct inode *inode);
struct inode *name_unlisted(struct inode *folder, const char *text, u64 size, struct inode *inode);
void name_remove(struct name *name);
/* Writes it at the end of the buffer, and gives its start, or NULL if it does not fit. */
const char *path_of(const struct inode *inode, char buffer[PATH_MAX]);

/* paths.c */
enum walk_flag {
    RESOLVE_NO_XDEV = 1, /* openat2()'s */
    RESOLVE_NO_MAGICLINKS = 2,
    RESOLVE_NO_SYMLINKS = 4,
    RESOLVE_BENEATH = 8,
    RESOLVE_IN_ROOT = 0x10,
    RESOLVE_CACHED = 0x20,
    WALK_FOLLOW = 0x40,    /* a link at the end, which a final slash does too */
    WALK_TO_NAME = 0x80,   /* which is not followed or checked, even with a slash */
    WALK_TO_CREATE = 0x100 /* a file, so that a final slash is an error */
};

struct place {
    struct inode *folder, *inode; /* the inode is NULL if the last name is not in the folder */
    struct name *name;            /* NULL too for `.`, `..`, `/` and what is generated */
    char text[NAME_MAX];
    u64 size;
    bool is_dots;      /* or `/` */
    bool wants_folder; /* a slash followed */
};

/* These give 0 or a negated errno. A generated inode lasts until the next of them, unless held. */
long locate(struct place *place, u64 descriptor, u64 path, u32 walk_flags);
long locate_own(struct place *place, const char *path, u32 walk_flags);     /* the runtime's path */
long find_inode(struct inode **inode, u64 descriptor, u64 path, u64 flags); /* takes AT_ flags */
long find_place(struct place *place, u64 descriptor, u64 path, u64 flags);  /* likewise */
long find_own_path(struct inode **inode, const char *path);
struct inode *working_folder(const struct thread *thread);

/* A design may mount a folder of the host's. The inodes there stand for the host's files, and hold
 * none of their bytes. Each function that gives a number gives 0 or a negated errno. */
extern const struct host_files {
    void (*mount)(void); /* without it, there are none of the rest */
    /* Adds, renews or removes that name, as the host has it now. */
    void (*refresh)(struct inode *folder, const char *text, u64 size);
    void (*fetch)(struct inode *inode); /* a folder's names, or a file's bytes */
    long (*open)(struct file **file, struct inode *inode, u64 flags); /* a regular file */
    long (*resize)(struct inode *inode, struct file *file, u64 size); /* the file may be NULL */
    /* These change the host's names, before the caller does the same to ours. */
    long (*create)(const struct place *place, u32 type);
    long (*remove)(const struct place *place, u32 flags);
    long (*rename)(const struct place *from, const struct place *to, u32 flags);
} host_files;

/* start.c */
extern struct object *first_program;

/* names.c */
enum { RENAME_NOREPLACE = 1, RENAME_EXCHANGE = 2, RENAME_WHITEOUT = 4 };
long check_new(const struct place *place, u32 type); /* 0 for another name of a file */
struct inode *create_at(const struct place *place, u32 mode);

/* status.c */
void inode_describe(struct object *object, struct status *status);

/* opening.c */
void *open_as(const struct file_kind *kind, struct inode *inode, u64 flags);
void close_descriptor(struct file *file, const void *table);
void close_inode(struct file *file);

/* files.c and folders.c */
extern const struct file_kind regular_kind, folder_kind;
long seek_in(const struct file *file, long offset, enum whence whence, u64 size);
bool has_writers(const struct inode *inode); /* open files, or shared mappings of them */
bool is_host_file(const struct file *file);
long check_writing(const struct inode *inode); /* -ETXTBSY while a process runs it */
long resize(struct inode *inode, long size);
long control_file(struct file *file, u32 command, u64 value);

/* devices.c and disk.c */
#define DEVICE_KIND(...) {S_IFCHR, sizeof(struct file), __VA_ARGS__, .seek = seek_nowhere}
extern const struct design_device {
    const char *name;
    u16 mode, number;
    struct file_kind kind;
} *added_devices;
long seek_nowhere(struct file *file, long offset, enum whence whence);
extern const struct file_kind disk_kind;
long open_device(struct file **file, struct inode *inode, u64 flags);
long disk_start(struct inode *inode);

/* counters.c */
extern const struct file_kind event_kind;
void count_event(struct file *file);

/* locks.c */
long lock_range(struct file *file, u32 command, u64 address);
void unlock_ranges(struct file *file, const void *owner);
void unlock_file(struct file *file);

/* attributes.c and outputs.c */
void drop_attributes(struct inode *inode);
void give_back_files(void);

/* inotify.c */
enum file_event {
    IN_ACCESS = 1,
    IN_MODIFY = 2,
    IN_ATTRIB = 4,
    IN_CLOSE_WRITE = 8,
    IN_CLOSE_NOWRITE = 0x10,
    IN_OPEN = 0x20,
    IN_MOVED_FROM = 0x40,
    IN_MOVED_TO = 0x80,
    IN_CREATE = 0x100,
    IN_DELETE = 0x200,
    IN_DELETE_SELF = 0x400,
    IN_MOVE_SELF = 0x800,
};
struct mark {
    struct node node; /* by number */
    struct link of_inode;
    struct inotify *inotify; /* NULL for one of dnotify */
    struct inode *inode;
    u32 mask;
};
void notify_self(const struct inode *inode, u32 event);
void notify_folder(const struct name *name, u32 event, u32 cookie);
void notify(const struct inode *inode, u32 event); /* both */
void drop_marks(struct inode *inode);
