// Writes a file in records, and reads it back, as IOZone's first two tests do. Linux has it on
// ext4. The runtime has no file system for its disk, so there the start of the disk stands for it.
#include "../common/driver.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define USAGE "sequential FILE_BYTES RECORD_BYTES SYNC [CACHED]"
#define SECTOR_WORDS 64

// One word a sector, so that the time is that of the calls.
static bool stamp(uint64_t *record, size_t size, size_t offset, bool checks) {
    for (size_t word = 0; (word + 1) * sizeof *record <= size; word += SECTOR_WORDS) {
        uint64_t own = ~(offset + word);
        if (checks && record[word] != own)
            return false;
        record[word] = own;
    }
    return true;
}

// With a new time slice, since one tick would weigh on a small file by chance.
static double fresh_start(void) {
    sched_yield();
    return seconds();
}

static int open_file(size_t size) {
    char path[PATH_MAX];
    struct statvfs disk;
    const char *folder = getenv("TEESIM_DISK");
    bool is_mounted = folder && statvfs(folder, &disk) == 0;
    if (is_mounted)
        snprintf(path, sizeof path, "%s/file", folder);
    int file = is_mounted ? open(path, O_RDWR | O_CREAT, 0644) : open("/dev/vda", O_RDWR);
    require(file >= 0, "there is no /dev/vda; set tee=vm or tee=zion");
    require((is_mounted ? disk.f_bfree * disk.f_bsize : (size_t)lseek(file, 0, SEEK_END)) >= size,
            "param.buffer is larger than its share of disk.size");
    return file;
}

int main(int argc, char **argv) {
    if (argc != 4 && argc != 5)
        exit_with_usage(USAGE);
    size_t file = parse_size(argv[1], USAGE), size = parse_size(argv[2], USAGE);
    bool syncs = strcmp(argv[3], "0") != 0, cached = argc == 5 && strcmp(argv[4], "0") != 0;
    size = size < file ? size : file;
    require(file % size == 0, "param.buffer has to be a multiple of param.value_size");
    int disk = open_file(file);
    uint64_t *record = memset(allocate(size), 1, size);

    double began = fresh_start();
    for (size_t offset = 0; offset < file; offset += size) {
        stamp(record, size, offset, false);
        require(pwrite(disk, record, size, (off_t)offset) == (ssize_t)size, "a write failed");
        require(!syncs || fsync(disk) == 0, "fsync failed");
    }
    require(cached || fsync(disk) == 0, "fsync failed");
    double writing = seconds() - began;
    require(cached || posix_fadvise(disk, 0, 0, POSIX_FADV_DONTNEED) == 0, "the cache stays full");
    began = fresh_start();
    for (size_t offset = 0; offset < file; offset += size)
        require(pread(disk, record, size, (off_t)offset) == (ssize_t)size &&
                    stamp(record, size, offset, true),
                "a record did not come back");
    double reading = seconds() - began, mebibytes = (double)file / (1 << 20);
    metric("work_seconds", writing + reading);
    metric("write_mib_per_second", mebibytes / writing);
    metric("read_mib_per_second", mebibytes / reading);
    return 0;
}
