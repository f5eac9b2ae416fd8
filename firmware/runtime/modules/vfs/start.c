/* What the file system holds beside what the host supplied, and its services to other modules. */
#include "runtime/designs/design.h"
#include "runtime/loading/modules.h"
#include "runtime/modules/vfs/generated.h"
#include "runtime/modules/vfs/terminals.h"
#include "runtime/runtime.h"

struct object *first_program;
[[gnu::weak]] const struct host_files host_files = {};

static const struct {
    const char *name, *text;
} settings[] = {
    {"hosts",
     "127.0.0.1\tlocalhost\n127.0.1.1\tteesim\n::1\tlocalhost ip6-localhost ip6-loopback\n"},
    {"host.conf", "multi on\n"},
    {"hostname", "teesim\n"},
    {"passwd", "root:x:0:0:root:/root:/bin/sh\n"
               "nobody:x:65534:65534:nobody:/nonexistent:/usr/sbin/nologin\n"},
    {"group", "root:x:0:\nnogroup:x:65534:\n"},
    {"nsswitch.conf", "passwd: files\ngroup: files\nhosts: files\n"},
    {"protocols", "ip 0 IP\nicmp 1 ICMP\ntcp 6 TCP\nudp 17 UDP\nipv6 41 IPv6\n"},
    {"services", "ssh 22/tcp\ndomain 53/tcp\ndomain 53/udp\nhttp 80/tcp www\nhttps 443/tcp\n"},
};

static const struct {
    char name[8];
    enum device device;
} devices[] = {{"null", DEVICE_NULL},     {"zero", DEVICE_ZERO},       {"full", DEVICE_FULL},
               {"random", DEVICE_RANDOM}, {"urandom", DEVICE_URANDOM}, {"tty", DEVICE_TTY},
               {"ptmx", DEVICE_PTMX}};

static struct name *find(struct inode *folder, const char *text) {
    return name_find(folder, text, strlen(text));
}

static struct inode *add(struct inode *folder, const char *text, u32 mode) {
    return name_add(folder, text, strlen(text), inode_new(mode));
}

/* A folder that the host supplied under that name stays, if one is wanted. */
static struct inode *provide(struct inode *folder, const char *text, u32 mode) {
    struct name *name = find(folder, text);
    if (name && is_folder(name->inode) && (mode & S_IFMT) == S_IFDIR)
        return name->inode;
    if (name)
        name_remove(name);
    return add(folder, text, mode);
}

static void fill(struct inode *inode, const char *text) {
    object_write(&inode->object, 0, text, strlen(text));
    inode->built_in = true;
}

static void provide_devices(struct inode *dev) {
    provide(dev, "shm", S_IFDIR | 01777);
    start_terminals(provide(dev, "pts", S_IFDIR | 0755));
    for (unsigned index = 0; index < COUNT_OF(devices); index++)
        provide(dev, devices[index].name, S_IFCHR | 0666)->device = devices[index].device;
    fill(provide(dev, "fd", S_IFLNK | 0777), "/proc/self/fd");
    fill(provide(dev, "stdin", S_IFLNK | 0777), "/proc/self/fd/0");
    fill(provide(dev, "stdout", S_IFLNK | 0777), "/proc/self/fd/1");
    fill(provide(dev, "stderr", S_IFLNK | 0777), "/proc/self/fd/2");
    if (monitor_call(CALL_OFFERS).value & OFFERS_VIRTIO)
        provide(dev, "vda", S_IFBLK | 0660)->device = DEVICE_DISK;
    added_devices = design_devices();
    for (const struct design_device *each = added_devices; each && each->name; each++)
        provide(dev, each->name, S_IFCHR | each->mode)->device = each->number;
}

/* None of these replaces anything of the host's. */
static void provide_settings(void) {
    if (!find(root, "root"))
        add(root, "root", S_IFDIR | 0700);
    struct inode *etc =
        find(root, "etc") ? find(root, "etc")->inode : add(root, "etc", S_IFDIR | 0755);
    for (unsigned index = 0; is_folder(etc) && index < COUNT_OF(settings); index++)
        if (!find(etc, settings[index].name))
            fill(add(etc, settings[index].name, S_IFREG | 0644), settings[index].text);
}

static void mount(const char *text, const struct template *top, enum mount mount) {
    struct name *name = find(root, text);
    struct inode *given = name && is_folder(name->inode) ? name->inode : NULL;
    if (name && !given && mount == MOUNT_SYS)
        return;
    if (given)
        object_hold(&given->object);
    if (name)
        name_remove(name);
    mount_generated(text, top, mount)->generated.given = given;
}

static long hold_program(const struct place *place, struct object **file) {
    struct inode *inode = place->inode;
    if (!is_regular(inode) || !(inode->mode & 0111) || is_hosts(inode))
        return is_link(inode) ? -ELOOP : -EACCES;
    TRY(current->domain ? extra_hooks.check_use(place, MAY_EXECUTE | MAY_READ) : 0);
    if (has_writers(inode))
        return -ETXTBSY;
    inode->has_run = true;
    *file = object_hold(&unpacked(inode)->object);
    return 0;
}

static long open_program(const char *path, struct object **file) {
    struct place place;
    TRY(locate_own(&place, path, WALK_FOLLOW));
    return place.inode ? hold_program(&place, file) : -ENOENT;
}

static long open_program_at(u64 descriptor, u64 path, u64 flags, struct object **file) {
    struct place place;
    return find_place(&place, descriptor, path, flags) ?: hold_program(&place, file);
}

static long make_socket(const char *path, struct object **inode) {
    struct place place;
    TRY(locate_own(&place, path, WALK_TO_NAME) ?: check_new(&place, S_IFSOCK));
    *inode = object_hold(&create_at(&place, S_IFSOCK | 0777)->object);
    return 0;
}

static long find_socket(const char *path, struct object **inode) {
    return find_own_path((struct inode **)inode, path);
}

static void find_first_program(void) {
    char path[PATH_MAX] = "";
    struct object packed = {0};
    struct inode *inode;
    read_measured(&packed, &launch.path, "the program's path");
    object_read(&packed, 0, path, sizeof path - 1);
    pages_free(&packed.pages);
    if (find_own_path(&inode, path))
        return;
    first_program = object_hold(&inode->object);
    inode->has_run = true;
}

static void mapping_written(struct object *object) {
    if (as_inode(object))
        inode_modified(inode_of(object));
}

static long process_behind(const struct file *file) {
    const struct inode *inode = inode_of(file->inode);
    return is_generated(inode) && inode->generated.template->is_process
               ? (long)inode->generated.process
               : -EBADF;
}

void module_start(void) {
    root = inode_packed(S_IFDIR | 0755, &launch.root);
    root->links++;
    object_hold(&root->object);
    provide(root, "tmp", S_IFDIR | 01777);
    provide_devices(provide(root, "dev", S_IFDIR | 0755));
    provide_settings();
    mount("proc", &proc_top, MOUNT_PROC);
    mount("sys", &sys_top, MOUNT_SYS);
    if (host_files.mount)
        host_files.mount();
    find_first_program();
    hooks.open_program = open_program;
    hooks.give_back_files = give_back_files;
    hooks.mapping_written = mapping_written;
    hooks.end_session = end_session;
    file_hooks.process_behind = process_behind;
    file_hooks.describe = inode_describe;
    file_hooks.fcntl = control_file;
    file_hooks.close_descriptor = close_descriptor;
    file_hooks.closing = close_inode;
    file_hooks.make_socket = make_socket;
    file_hooks.find_socket = find_socket;
    file_hooks.open_program_at = open_program_at;
}
