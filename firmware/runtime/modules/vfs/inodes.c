#include "runtime/modules/vfs/inodes.h"

#include "runtime/modules/hash.h"
#include "runtime/runtime.h"

struct inode *root;

struct linux_time file_time_now(void) { return time_of(clock_now(), NANOSECONDS); }

static void release_name(struct name *name) {
    list_remove(&name->inode->names, &name->of_inode);
    release(name, sizeof *name + name->size + 1);
}

/* It may be the last user of a long chain of removed folders. */
static void destroy(struct object *object) {
    for (struct inode *inode = inode_of(object), *folder; inode; inode = folder) {
        folder = name_of(inode) ? name_of(inode)->folder : NULL;
        drop_marks(inode);
        drop_attributes(inode);
        if (folder)
            release_name(name_of(inode));
        release(inode, sizeof *inode);
        if (folder && --folder->object.users)
            break;
    }
}

struct inode *as_inode(struct object *object) {
    return object && object->destroy == destroy ? inode_of(object) : NULL;
}

static struct inode *timeless_inode(u32 mode) {
    static u64 numbers;
    struct inode *inode = allocate(sizeof *inode);
    inode->object.destroy = destroy;
    inode->mode = mode;
    inode->links = is_folder(inode);
    inode->number = ++numbers;
    inode->seals = SEAL_SEALS;
    return inode;
}

struct inode *inode_new(u32 mode) {
    struct inode *inode = timeless_inode(mode);
    inode->accessed = inode->modified = inode->changed = file_time_now();
    return inode;
}

struct inode *inode_new_in(const struct inode *folder, u32 mode) {
    struct inode *inode =
        inode_new((mode & S_IFMT) == S_IFLNK ? mode : mode & ~current->context->umask);
    if (folder->mode & S_ISGID) {
        inode->group = folder->group;
        inode->mode |= is_folder(inode) ? S_ISGID : 0;
    }
    return inode;
}

struct inode *inode_packed(u32 mode, const struct measured *content) {
    struct inode *inode = timeless_inode(mode);
    inode->packed = content->extent.size;
    if (inode->packed)
        inode->content = *content;
    inode->object.size = is_folder(inode) ? 0 : content->extent.size;
    return inode;
}

struct inode *inode_for(struct file *file) {
    if (file->inode)
        return inode_of(file->inode);
    struct status status = file_status(file);
    struct inode *inode = timeless_inode(status.mode);
    inode->mount = MOUNT_NONE;
    inode->number = status.inode;
    inode->links = 1;
    if (file->kind == &stream_kind)
        inode->device = DEVICE_STDIN + file->position;
    else
        inode->kind_name = file->kind->name;
    file->inode = object_hold(&inode->object);
    return inode;
}

static struct name *name_new(struct inode *folder, const char *text, u64 size,
                             struct inode *inode) {
    struct name *name = allocate(sizeof *name + size + 1);
    name->inode = inode;
    name->folder = folder;
    name->size = size;
    memcpy(name->text, text, size);
    list_append(&inode->names, &name->of_inode);
    return name;
}

static void list_name(struct inode *folder, const char *text, u64 size, struct inode *inode) {
    static u64 serials = 2; /* after `.` and `..` */
    struct name *name = name_new(folder, text, size, inode);
    tree_insert(&folder->entries.by_hash, &name->by_hash, hash_of(text, size));
    tree_insert(&folder->entries.by_serial, &name->by_serial, serials++);
    inode->links++;
    folder->links += is_folder(inode);
    object_hold(&inode->object);
}

static void unpack_names(struct inode *folder, struct object *listing) {
    struct packed_entry entry;
    for (u64 offset = 0; object_read(listing, offset, &entry, sizeof entry);
         offset += sizeof entry + align_up(entry.name_size, 8)) {
        char text[NAME_MAX];
        u64 size =
            object_read(listing, offset + sizeof entry, text, min(entry.name_size, NAME_MAX));
        list_name(folder, text, size, inode_packed(entry.mode, &entry.content));
    }
    pages_free(&listing->pages);
}

struct inode *unpacked(struct inode *inode) {
    if (!inode->packed)
        return inode;
    struct measured content = inode->content;
    struct object listing = {};
    inode->packed = false;
    inode->content = (struct measured){};
    begin_setup();
    read_measured(is_folder(inode) ? &listing : &inode->object, &content,
                  name_of(inode) ? name_of(inode)->text : "its files");
    unpack_names(inode, &listing);
    end_setup();
    return inode;
}

void inode_modified(struct inode *inode) { inode->modified = inode->changed = file_time_now(); }

static bool is_after(struct linux_time one, struct linux_time other) {
    return one.seconds == other.seconds ? one.parts > other.parts : one.seconds > other.seconds;
}

/* As under Linux's default, `relatime`. */
void inode_accessed(const struct file *file) {
    struct inode *inode = inode_of(file->inode);
    if (!(file->flags & O_NOATIME) &&
        !(is_after(inode->accessed, inode->modified) && is_after(inode->accessed, inode->changed)))
        inode->accessed = file_time_now();
}

struct name *name_find(struct inode *folder, const char *text, u64 size) {
    each_member_at(struct name, name, &unpacked(folder)->entries.by_hash, by_hash,
                   hash_of(text, size)) {
        if (name->size == size && memcmp(name->text, text, size) == 0)
            return name;
    }
    return NULL;
}

struct name *name_from(struct inode *folder, u64 serial) {
    return MEMBER_AT(tree_from(&unpacked(folder)->entries.by_serial, serial), struct name,
                     by_serial);
}

struct name *name_after(const struct name *name) {
    return MEMBER_AT(tree_next(&name->by_serial), struct name, by_serial);
}

struct inode *name_add(struct inode *folder, const char *text, u64 size, struct inode *inode) {
    struct name *former = is_removed(inode) ? name_of(inode) : NULL;
    list_name(unpacked(folder), text, size, inode);
    if (former) {
        struct inode *kept = former->folder;
        release_name(former);
        object_drop(&kept->object);
    }
    inode_modified(folder);
    inode->changed = folder->changed;
    return inode;
}

struct inode *name_unlisted(struct inode *folder, const char *text, u64 size, struct inode *inode) {
    name_new(inode_of(object_hold(&folder->object)), text, size, inode);
    return inode;
}

void name_remove(struct name *name) {
    struct inode *inode = name->inode, *folder = name->folder;
    tree_remove(&folder->entries.by_hash, &name->by_hash);
    tree_remove(&folder->entries.by_serial, &name->by_serial);
    folder->links -= is_folder(inode);
    inode->links--;
    inode_modified(folder);
    inode->changed = folder->changed;
    if (inode->names.first == inode->names.last)
        object_hold(&folder->object);
    else
        release_name(name);
    object_drop(&inode->object);
}

const char *path_of(const struct inode *inode, char buffer[PATH_MAX]) {
    char *start = buffer + PATH_MAX - 1;
    *start = 0;
    if (inode == root)
        return "/";
    for (const struct name *name; (name = name_of(inode)); inode = name->folder) {
        if (name->size >= start - buffer)
            return NULL;
        start = memcpy(start - name->size, name->text, name->size);
        *--start = '/';
    }
    return start;
}
