/* A file system in the enclave's memory. What the host supplied is read in when first used. */
#pragma once

#include "runtime/descriptors.h"
#include "runtime/launch.h"

#define NAME_MAX 255
enum {
    AT_FDCWD = -100,
    AT_SYMLINK_NOFOLLOW = 0x100,
    AT_REMOVEDIR = 0x200,
    AT_SYMLINK_FOLLOW = 0x400,
    AT_EMPTY_PATH = 0x1000
};

enum device {
    DEVICE_STDIN = 1,
    DEVICE_STDOUT,
    DEVICE_STDERR,
    DEVICE_NULL,
    DEVICE_ZERO,
    DEVICE_RANDOM,
    DEVICE_DISK,
    DEVICE_ENTROPY,
    DEVICE_REPORT,
};

struct inode {
    struct object object; /* each name of it is a user */
    u32 mode, links;
    u64 number, modified;
    enum device device;
    bool packed; /* its content is still in the input */
    struct sealed content;
    struct name *names; /* a folder's, the oldest first */
    struct name *name;  /* one of its own, if it has any */
    struct lock *locks;
};

struct name {
    struct name *next;
    struct inode *inode, *folder;
    u64 serial; /* rises along the list */
    u8 size;
    char text[];
};

static inline struct inode *inode_of(struct object *object) { return (struct inode *)object; }
static inline bool is_folder(const struct inode *inode) {
    return (inode->mode & S_IFMT) == S_IFDIR;
}
static inline bool is_link(const struct inode *inode) { return (inode->mode & S_IFMT) == S_IFLNK; }
static inline bool is_regular(const struct inode *inode) {
    return (inode->mode & S_IFMT) == S_IFREG;
}
static inline struct inode *parent_of(struct inode *folder) {
    return folder->name ? folder->name->folder : folder;
}

/* inodes.c */
extern struct inode *root, *own_program_link;
extern struct object *first_program;
struct inode *inode_new(u32 mode);
struct inode *unpacked(struct inode *inode); /* before its content or its names are used */
struct name *name_find(struct inode *folder, const char *text, u64 size);
struct inode *name_add(struct inode *folder, const char *text, u64 size, struct inode *inode);
void name_remove(struct name *name);
void inode_describe(const struct inode *inode, struct status *status);
/* Writes it at the end of the buffer, and gives its start, or NULL if it has none that fits. */
const char *path_of(const struct inode *inode, char buffer[PATH_MAX]);

/* paths.c */
struct place {
    struct inode *folder, *inode; /* the inode is NULL if the last name is not in the folder */
    struct name *name;            /* NULL too for `.`, `..` and `/` */
    char text[NAME_MAX];
    u64 size;
    bool wants_folder; /* a slash followed */
};

/* `path` is the program's. These give 0 or a negated errno. */
long locate(struct place *place, u64 descriptor, u64 path, bool follow);
long find_inode(struct inode **inode, u64 descriptor, u64 path, u64 flags); /* takes AT_ flags */
long find_own_path(struct inode **inode, const char *path);                 /* the runtime's */
long link_target(struct inode *link, char buffer[PATH_MAX]);                /* gives its length */

/* disk.c */
extern const struct file_kind disk_kind;
long disk_start(struct inode *inode);

/* files.c, locks.c and outputs.c */
void describe_file(struct file *file, struct status *status);
long open_device(struct inode *inode, u64 flags);
long lock_range(struct file *file, u64 command, u64 address);
void drop_locks(struct file *file);
void give_back_files(void);
