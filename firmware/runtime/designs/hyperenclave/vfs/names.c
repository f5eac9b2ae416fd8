/* The names in the host's folder. Ours only repeat what the host last said, which is not trusted.
 */
#include "runtime/designs/design.h"
#include "runtime/designs/hyperenclave/vfs/host_files.h"
#include "runtime/loading/modules.h"

static struct inode *top;

/* From the top, as `./a/b`, with `text` as one more name unless it is empty. Gives its end. */
static long put_path(u64 at, const struct inode *inode, const char *text, u64 size) {
    u64 end = at + 1 + (size ? 1 + size : 0);
    if (is_removed(inode))
        return -ENOENT;
    for (const struct inode *each = inode; each != top; each = name_of(each)->folder)
        end += 1 + name_of(each)->size;
    if (end - at >= PATH_MAX)
        return -ENAMETOOLONG;
    u8 *start = OCALL_BUFFER->bytes + end;
    *start = 0;
    for (;; inode = name_of(inode)->folder) {
        if (size) {
            start = memcpy(start - size, text, size);
            *--start = '/';
        }
        if (inode == top)
            break;
        text = name_of(inode)->text;
        size = name_of(inode)->size;
    }
    *--start = '.';
    return (long)end + 1;
}

long ocall_on(const struct inode *inode, enum service service, u64 detail) {
    TRY(put_path(0, inode, "", 0));
    return ocall(service, 0, 0, detail);
}

static long ocall_at(const struct place *place, enum service service, u64 detail) {
    TRY(put_path(0, place->folder, place->text, place->size));
    TRY(ocall(service, 0, 0, detail));
    return 0;
}

void take_status(struct inode *inode, struct host_status status) {
    if (is_regular(inode))
        inode->object.size = min(status.size, MAX_OBJECT_SIZE);
    inode->modified = inode->changed =
        (struct linux_time){(long)status.seconds, (long)(status.nanoseconds % NANOSECONDS)};
}

/* It goes by the names' own links, since folders may be deeper than the stack. */
static void forget_below(struct inode *inode) {
    for (struct inode *folder = inode; is_folder(folder);) {
        struct name *name = name_from(folder, 0);
        if (name && is_folder(name->inode) && name_from(name->inode, 0))
            folder = name->inode;
        else if (name)
            name_remove(name);
        else if (folder != inode)
            folder = parent_of(folder);
        else
            return;
    }
}

/* The host's links and special files are left out. */
static void refresh(struct inode *folder, const char *text, u64 size) {
    bool exists = put_path(0, folder, text, size) > 0 && !ocall(SERVICE_FIND, 0, 0, 0);
    struct host_status status = status_from_host();
    u32 type = exists ? status.mode & S_IFMT : 0;
    struct name *name = name_find(folder, text, size);
    struct inode *inode = name ? name->inode : NULL;
    if (inode && type_of(inode) != type) {
        forget_below(inode);
        name_remove(name);
        inode = NULL;
    }
    if (type != S_IFREG && type != S_IFDIR)
        return;
    inode = inode ?: name_add(folder, text, size, inode_new(type | (status.mode & 0777)));
    inode->of_host = true;
    take_status(inode, status);
}

/* Gives its size, or 0 for what cannot be a file's name. */
static u64 take_name(char text[NAME_MAX + 1]) {
    memcpy(text, OCALL_BUFFER->bytes, NAME_MAX + 1);
    u64 size = 0;
    while (size < NAME_MAX && text[size] && text[size] != '/')
        size++;
    return text[size] || (size <= 2 && memcmp(text, "..", size) == 0) ? 0 : size;
}

static void list(struct inode *folder) {
    char text[NAME_MAX + 1];
    for (struct name *name = name_from(folder, 0); name;) {
        u64 serial = name->by_serial.key;
        refresh(folder, memcpy(text, name->text, name->size), name->size);
        name = name_from(folder, serial + 1);
    }
    long handle = ocall_on(folder, SERVICE_OPEN, O_DIRECTORY);
    if (handle < 0)
        return;
    for (long position = 0; (position = ocall(SERVICE_LIST, handle, 0, position)) > 0;) {
        u64 size = take_name(text);
        if (size && !name_find(folder, text, size))
            refresh(folder, text, size);
    }
    ocall(SERVICE_CLOSE, handle, 0, 0);
}

static void fetch(struct inode *inode) {
    if (is_folder(inode))
        list(inode);
    else if (read_in(inode))
        program_kill(SIGKILL, "the host will not give back %s", name_of(inode)->text);
}

static long create(const struct place *place, u32 type) {
    if (type != S_IFREG && type != S_IFDIR)
        return refuse(EPERM);
    u32 rights = (type == S_IFDIR ? 0777 : 0666) & ~current->context->umask;
    return ocall_at(place, SERVICE_CREATE, type | rights);
}

static long remove(const struct place *place, u32 flags) {
    TRY(ocall_at(place, SERVICE_REMOVE, flags));
    forget_below(place->inode);
    return 0;
}

static long rename(const struct place *from, const struct place *to, u32 flags) {
    u64 second = TRY(put_path(0, from->folder, from->text, from->size));
    TRY(put_path(second, to->folder, to->text, to->size));
    TRY(ocall(SERVICE_RENAME, 0, 0, flags));
    if (to->inode && !(flags & RENAME_EXCHANGE))
        forget_below(to->inode);
    return 0;
}

/* A client's root may have it already. */
static void hand_over(struct inode *inode) {
    long error = ocall_on(inode, SERVICE_CREATE, inode->mode);
    if (error != -EEXIST && (error || (is_regular(inode) && write_out(inode))))
        program_kill(SIGKILL, "the host will not take %s", name_of(inode)->text);
    if (is_regular(inode)) {
        inode->packed = false;
        object_resize(&inode->object, 0);
    }
    inode->of_host = true;
}

/* What the run was given there moves out to the host. */
static void hand_over_all(void) {
    for (struct name *name = name_from(top, 0); name;) {
        hand_over(name->inode);
        if (is_folder(name->inode) && name_from(name->inode, 0)) {
            name = name_from(name->inode, 0);
            continue;
        }
        while (!name_after(name) && name->folder != top)
            name = name_of(name->folder);
        name = name_after(name);
    }
}

/* The harness has checked the path, and that only files and folders lie below it. */
static void mount(void) {
    if (*host_folder != '/' || !makes_ocalls())
        return;
    top = root;
    for (const char *text = host_folder, *end; *text++; text = end) {
        for (end = text; *end && *end != '/';)
            end++;
        struct name *name = name_find(top, text, end - text);
        top = name ? name->inode : name_add(top, text, end - text, inode_new(S_IFDIR | 0755));
        if (!is_folder(top))
            program_kill(SIGKILL, "hyperenclave.host_folder leads through a file");
    }
    top->of_host = true;
    begin_setup();
    hand_over_all();
    end_setup();
}

const struct host_files host_files = {mount,  refresh, fetch, open_host_file, resize_host_file,
                                      create, remove,  rename};
