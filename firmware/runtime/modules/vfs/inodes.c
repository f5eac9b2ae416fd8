#include "runtime/modules/vfs/inodes.h"

#include "runtime/modules.h"
#include "runtime/runtime.h"

struct inode *root, *own_program_link;
struct object *first_program;

static void destroy(struct object *object) { release(object, sizeof(struct inode)); }

struct inode *inode_new(u32 mode) {
    static u64 numbers;
    struct inode *inode = allocate(sizeof *inode);
    inode->object.destroy = destroy;
    inode->mode = mode;
    inode->number = ++numbers;
    inode->modified = clock_now();
    return inode;
}

static struct inode *packed_inode(u32 mode, const struct sealed *content) {
    struct inode *inode = inode_new(mode);
    inode->packed = content->extent.size;
    inode->content = *content;
    inode->object.size = is_folder(inode) ? 0 : content->extent.size;
    inode->modified = 0;
    return inode;
}

struct inode *unpacked(struct inode *inode) {
    if (!inode->packed)
        return inode;
    inode->packed = false;
    read_sealed(&inode->object, &inode->content,
                inode->name && inode != root ? inode->name->text : "its files");
    if (!is_folder(inode))
        return inode;
    struct packed_entry entry;
    for (u64 offset = 0; object_read(&inode->object, offset, &entry, sizeof entry);
         offset += sizeof entry + align_up(entry.name_size, 8)) {
        char text[NAME_MAX];
        u64 size = object_read(&inode->object, offset + sizeof entry, text,
                               min(entry.name_size, NAME_MAX));
        name_add(inode, text, size, packed_inode(entry.mode, &entry.content));
    }
    object_resize(&inode->object, 0);
    inode->modified = 0;
    return inode;
}

struct name *name_find(struct inode *folder, const char *text, u64 size) {
    struct name *name = unpacked(folder)->names;
    while (name && (name->size != size || memcmp(name->text, text, size) != 0))
        name = name->next;
    return name;
}

static struct name **link_to(struct inode *folder, const struct name *name) {
    struct name **link = &folder->names;
    while (*link != name)
        link = &(*link)->next;
    return link;
}

struct inode *name_add(struct inode *folder, const char *text, u64 size, struct inode *inode) {
    static u64 serials = 2; /* after `.` and `..` */
    struct name *name = allocate(sizeof *name + size + 1);
    *name = (struct name){.inode = inode, .folder = folder, .serial = serials++, .size = size};
    memcpy(name->text, text, size);
    name->text[size] = 0;
    *link_to(folder, NULL) = inode->name = name;
    inode->links++;
    object_hold(&inode->object);
    folder->modified = clock_now();
    return inode;
}

void name_remove(struct name *name) {
    struct inode *inode = name->inode;
    *link_to(name->folder, name) = name->next;
    name->folder->modified = clock_now();
    if (inode->name == name)
        inode->name = NULL;
    inode->links--;
    release(name, sizeof *name + name->size + 1);
    object_drop(&inode->object);
}

void inode_describe(const struct inode *inode, struct status *status) {
    struct linux_time time = time_of(inode->modified, NANOSECONDS);
    *status = (struct status){
        .device = 1,
        .inode = inode->number,
        .mode = inode->mode,
        .links = inode->links,
        .special = inode->device,
        .size = inode->object.size,
        .block_size = PAGE_SIZE,
        .blocks = align_up(inode->object.size, PAGE_SIZE) / 512,
        .accessed = time,
        .modified = time,
        .changed = time,
    };
}

const char *path_of(const struct inode *inode, char buffer[PATH_MAX]) {
    char *start = buffer + PATH_MAX - 1;
    *start = 0;
    if (inode == root)
        return "/";
    for (; inode != root; inode = inode->name->folder) {
        if (!inode->name || inode->name->size >= start - buffer)
            return NULL;
        start = memcpy(start - inode->name->size, inode->name->text, inode->name->size);
        *--start = '/';
    }
    return start;
}

/* What the host supplied under that name stays, if it is of the right type. */
static struct inode *provide(struct inode *folder, const char *text, u32 mode) {
    struct name *name = name_find(folder, text, strlen(text));
    if (name && is_folder(name->inode) && (mode & S_IFMT) == S_IFDIR)
        return name->inode;
    if (name)
        name_remove(name);
    return name_add(folder, text, strlen(text), inode_new(mode));
}

static long open_program(const char *path, struct object **file) {
    struct inode *inode;
    TRY(find_own_path(&inode, path));
    if (!is_regular(inode) || !(inode->mode & 0111))
        return -EACCES;
    *file = object_hold(&unpacked(inode)->object);
    return 0;
}

static void find_first_program(void) {
    char path[PATH_MAX] = "";
    struct object packed = {0};
    struct inode *inode;
    read_sealed(&packed, &launch.path, "the program's path");
    object_read(&packed, 0, path, sizeof path - 1);
    pages_free(&packed.pages);
    if (!find_own_path(&inode, path))
        first_program = object_hold(&inode->object);
}

void module_start(void) {
    static const struct {
        char name[8];
        enum device device;
    } devices[] = {{"null", DEVICE_NULL},      {"zero", DEVICE_ZERO},   {"random", DEVICE_RANDOM},
                   {"urandom", DEVICE_RANDOM}, {"stdin", DEVICE_STDIN}, {"stdout", DEVICE_STDOUT},
                   {"stderr", DEVICE_STDERR}};
    root = packed_inode(S_IFDIR | 0755, &launch.root);
    root->links = root->object.users = 1;
    provide(root, "tmp", S_IFDIR | 01777);
    struct inode *dev = provide(root, "dev", S_IFDIR | 0755);
    provide(dev, "shm", S_IFDIR | 01777);
    for (unsigned index = 0; index < COUNT_OF(devices); index++)
        provide(dev, devices[index].name, S_IFCHR | 0666)->device = devices[index].device;
    u64 offers = monitor_call(CALL_OFFERS).value;
    if (offers & OFFERS_VIRTIO)
        provide(dev, "vda", S_IFBLK | 0660)->device = DEVICE_DISK;
    if (offers & OFFERS_TRUST) {
        provide(dev, "hwrng", S_IFCHR | 0444)->device = DEVICE_ENTROPY;
        provide(dev, "report", S_IFCHR | 0666)->device = DEVICE_REPORT;
    }
    struct inode *self = provide(provide(root, "proc", S_IFDIR | 0555), "self", S_IFDIR | 0555);
    own_program_link = provide(self, "exe", S_IFLNK | 0777);
    object_hold(&own_program_link->object);
    find_first_program();
    hooks.open_program = open_program;
    hooks.give_back_files = give_back_files;
}
