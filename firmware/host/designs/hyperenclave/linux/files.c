/* The OCALLs on hyperenclave.host_folder. That lies in the root of the enclave's client, or where
 * that would be. */
#include <dirent.h>
#include <limits.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "host/designs/hyperenclave/linux/applications.h"

#include "common/settings.h"

#define OPENING_FLAGS (O_ACCMODE | O_TRUNC | O_DIRECTORY)
#define RENAMING_FLAGS 3 /* RENAME_NOREPLACE and RENAME_EXCHANGE */

void open_folder(struct application *application, u64 turn) {
    struct property folder = setting_text(settings.hyperenclave.host_folder);
    if (!folder.size)
        return;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "/%lu/root%.*s/", turn + 1, (int)folder.size, folder.bytes);
    for (char *end = path; (end = strchr(end + 1, '/')); *end = '/') {
        *end = '\0';
        require(!mkdir(path, 0755) || errno == EEXIST, "hyperenclave.host_folder");
    }
    application->folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    require(application->folder > 0, "hyperenclave.host_folder");
}

/* No path of the enclave's leads out of the folder. */
static int open_below(const struct application *application, const char *path, u64 flags) {
    struct open_how how = {flags | O_CLOEXEC, .resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS};
    return (int)syscall(SYS_openat2, application->folder, path, &how, sizeof how);
}

struct place {
    int folder; /* or -1, with which Linux's calls fail */
    const char *name;
};

/* It cuts the path. */
static struct place locate(const struct application *application, char *path) {
    char *slash = strrchr(path, '/');
    if (slash)
        *slash = '\0';
    const char *name = slash ? slash + 1 : path;
    return (struct place){open_below(application, slash ? path : ".", O_PATH | O_DIRECTORY),
                          strcmp(name, "..") != 0 ? name : ""};
}

static void leave(const struct place *place) {
    int error = errno;
    close(place->folder);
    errno = error;
}

static long describe(int folder, const char *name, int flags, struct ocall_buffer *ocall) {
    struct stat status;
    if (fstatat(folder, name, &status, flags))
        return -1;
    *(struct host_status *)ocall->bytes = (struct host_status){
        status.st_mode, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
    return 0;
}

static long call_on_path(struct application *application, enum service service) {
    struct ocall_buffer *ocall = &application->buffer->ocall;
    char path[PATH_MAX] = "", other[PATH_MAX] = ""; /* which the enclave cannot change */
    int detail = (int)ocall->detail;
    memccpy(path, ocall->bytes, '\0', sizeof path - 1);
    if (service == SERVICE_OPEN) /* without waiting, should a FIFO have taken a file's place */
        return handle_for(application,
                          open_below(application, path, (detail & OPENING_FLAGS) | O_NONBLOCK));
    if (service == SERVICE_RENAME)
        memccpy(other, ocall->bytes + strlen(path) + 1, '\0', sizeof other - 1);
    [[gnu::cleanup(leave)]] struct place at = locate(application, path);
    if (at.folder < 0)
        return -1;
    switch (service) {
    case SERVICE_FIND: return describe(at.folder, at.name, AT_SYMLINK_NOFOLLOW, ocall);
    case SERVICE_CREATE:
        return S_ISDIR(detail) ? mkdirat(at.folder, at.name, detail & 0777)
                               : mknodat(at.folder, at.name, S_IFREG | (detail & 0777), 0);
    case SERVICE_REMOVE: return unlinkat(at.folder, at.name, detail);
    default: {
        [[gnu::cleanup(leave)]] struct place to = locate(application, other);
        return to.folder < 0 ? -1
                             : syscall(SYS_renameat2, at.folder, at.name, to.folder, to.name,
                                       detail & RENAMING_FLAGS);
    }
    }
}

static long list(int folder, off_t position, char *name) {
    struct dirent entry;
    long size = lseek(folder, position, SEEK_SET) < 0
                    ? -1
                    : syscall(SYS_getdents64, folder, &entry, sizeof entry);
    if (size <= 0)
        return size;
    memccpy(name, entry.d_name, '\0', sizeof entry.d_name);
    return entry.d_off;
}

static long write_at(int file, struct ocall_buffer *ocall, u64 size, u64 position) {
    long written = position == AT_END
                       ? pwritev2(file, &(struct iovec){ocall->bytes, size}, 1, -1, RWF_APPEND)
                       : pwrite(file, ocall->bytes, size, (off_t)position);
    if (written >= 0)
        ocall->detail = position == AT_END ? (u64)lseek(file, 0, SEEK_CUR) : position + written;
    return written;
}

long serve_file(struct application *application, enum service service, u64 handle, u64 size) {
    struct ocall_buffer *ocall = &application->buffer->ocall;
    if (size > OCALL_BYTES || (!application->folder && service != SERVICE_CLOSE))
        return errno = EINVAL, -1;
    if (service <= SERVICE_OPEN)
        return call_on_path(application, service);
    int file = descriptor_of(application, handle);
    off_t position = (off_t)ocall->detail;
    if (file < 0)
        return file;
    switch (service) {
    case SERVICE_STATUS: return describe(file, "", AT_EMPTY_PATH, ocall);
    case SERVICE_LIST: return list(file, position, (char *)ocall->bytes);
    case SERVICE_READ_AT: return pread(file, ocall->bytes, size, position);
    case SERVICE_WRITE_AT: return write_at(file, ocall, size, position);
    case SERVICE_RESIZE: return ftruncate(file, position);
    case SERVICE_SYNC: return fsync(file);
    default: return close_handle(file);
    }
}
