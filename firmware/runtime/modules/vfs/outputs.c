/* Sends the files that the user asked for to the log, as the enclave ends. */
#include "runtime/modules/vfs/inodes.h"
#include "runtime/runtime.h"

static void send_file(struct inode *inode, char *path, u64 length) {
    static u8 bytes[1024];
    static u64 total;
    if (is_hosts(inode))
        host_files.fetch(inode);
    total += inode->object.size;
    if (total > LOG_OUTPUT_SIZE)
        program_kill(SIGKILL, "its outputs pass the limit of %lu MiB at %s; ask for fewer",
                     (u64)LOG_OUTPUT_SIZE >> 20, path);
    write_log(RECORD_FILE, (u64)path, length);
    for (u64 offset = 0, size;
         (size = object_read(&unpacked(inode)->object, offset, bytes, sizeof bytes));
         offset += size)
        write_log(RECORD_FILE_DATA, (u64)bytes, size);
}

static struct name *first_in(struct inode *folder) {
    if (is_hosts(folder))
        host_files.fetch(folder);
    return name_from(folder, 0);
}

/* Goes by the names' own links, since folders may be deeper than the stack. Links are left out. */
static void send_folder(struct inode *top, char *path, u64 length) {
    for (struct name *name = first_in(top); name;) {
        struct inode *inode = name->inode;
        bool fits = length + 1 + name->size < PATH_MAX;
        if (fits) {
            path[length] = '/';
            memcpy(path + length + 1, name->text, name->size + 1);
        }
        if (fits && is_regular(inode) && !inode->built_in)
            send_file(inode, path, length + 1 + name->size);
        if (fits && is_folder(inode) && !is_generated(inode) && first_in(inode)) {
            length += 1 + name->size;
            name = name_from(inode, 0);
            continue;
        }
        while (!name_after(name) && name->folder != top) {
            name = name_of(name->folder);
            length -= 1 + name->size;
        }
        name = name_after(name);
    }
}

void give_back_files(void) {
    char *path = allocate(PATH_MAX); /* one page, and so one record */
    struct object paths = {0};
    read_measured(&paths, &launch.outputs, "the list of outputs");
    for (u64 offset = 0, length; object_read(&paths, offset, path, PATH_MAX - 1);
         offset += length + 1) {
        struct inode *inode;
        length = strlen(path);
        if (find_own_path(&inode, path) || is_generated(inode))
            continue;
        if (is_regular(inode))
            send_file(inode, path, length);
        if (is_folder(inode))
            send_folder(inode, path, inode == root ? 0 : length);
    }
}
