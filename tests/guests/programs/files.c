/* Files, folders and file mappings, as Linux defines them. It leaves /tmp/files/kept behind. */
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "check.h"

#define PAGE 4096L

static int create(const char *path, const char *text) {
    int file = open(path, O_CREAT | O_RDWR | O_TRUNC, 0666);
    CHECK(file >= 0 && write(file, text, strlen(text)) == (ssize_t)strlen(text));
    return file;
}

static int holds(const char *path, const char *text) {
    char found[64] = "";
    int file = open(path, O_RDONLY);
    return read(file, found, sizeof found - 1) >= 0 && close(file) == 0 && strcmp(found, text) == 0;
}

static void bytes_and_holes(void) {
    struct stat status;
    char bytes[4] = "xxx";
    int file = create("data", "hello"), appending = open("data", O_WRONLY | O_APPEND);
    CHECK(write(appending, "!", 1) == 1 && holds("data", "hello!") &&
          FAILS(read(appending, bytes, 1), EBADF));
    CHECK(pwrite(file, "far", 3, 1L << 33) == 3 && lseek(file, 0, SEEK_CUR) == 5);
    CHECK(pread(file, bytes, 4, (1L << 33) - 1) == 4 && memcmp(bytes, "\0far", 4) == 0);
    CHECK(ftruncate(file, 2) == 0 && ftruncate(file, 4) == 0 && pread(file, bytes, 4, 0) == 4);
    CHECK(memcmp(bytes, "he\0\0", 4) == 0 && read(file, bytes, 1) == 0);
    CHECK(unlink("data") == 0 && fstat(file, &status) == 0);
    CHECK(status.st_size == 4 && status.st_nlink == 0 && status.st_mode == (S_IFREG | 0644));
    CHECK(sendfile(create("copy", ">"), file, &(off_t){1}, 1) == 1 && holds("copy", ">e"));
}

static void names_and_links(void) {
    char path[64];
    CHECK(mkdir("a", 0777) == 0 && mkdir("a/b/", 0777) == 0 && FAILS(mkdir("a", 0777), EEXIST));
    close(create("a/b/f", "one"));
    CHECK(symlink("a/b", "near") == 0 && symlink("/tmp/files/near/f", "far") == 0 &&
          symlink("loop", "loop") == 0);
    CHECK(holds("far", "one") && holds("near/../b/.//f", "one") &&
          FAILS(open("loop", O_RDONLY), ELOOP));
    CHECK(readlink("near", path, sizeof path) == 3 && FAILS(open("far/", O_RDONLY), ENOTDIR));
    CHECK(FAILS(open("a/x/f", O_CREAT, 0), ENOENT) && FAILS(open("a", O_WRONLY), EISDIR));
    CHECK(FAILS(open("far", O_CREAT | O_EXCL, 0), EEXIST) && FAILS(open("", O_RDONLY), ENOENT));
    CHECK(FAILS(rmdir("a"), ENOTEMPTY) && FAILS(unlink("a"), EISDIR) &&
          FAILS(rename("a", "a/b/c"), EINVAL));
    CHECK(link("a/b/f", "second") == 0 && rename("copy", "a/b/f") == 0 && holds("far", ">e") &&
          holds("second", "one"));
    CHECK(chdir("near") == 0 && rename("../../a", "../../kept") == 0);
    CHECK(getcwd(path, sizeof path) && strcmp(path, "/tmp/files/kept/b") == 0 &&
          chdir("../..") == 0);
}

static void a_folder_is_listed_while_it_empties(void) {
    char name[64];
    CHECK(mkdir("many", 0777) == 0);
    for (int index = 0; index < 200; index++) {
        sprintf(name, "many/a rather long name for file %d", index);
        close(create(name, ""));
    }
    DIR *folder = opendir("many");
    int count = 0;
    CHECK(folder != NULL);
    for (const struct dirent *entry; (entry = readdir(folder)); count++)
        CHECK(entry->d_type == DT_DIR || unlinkat(dirfd(folder), entry->d_name, 0) == 0);
    CHECK(count == 202 && closedir(folder) == 0 && rmdir("many") == 0);
}

static void mappings_share_or_copy(void) {
    int file = create("mapped", "abc");
    CHECK(ftruncate(file, 2 * PAGE) == 0);
    char *shared = mmap(NULL, 3 * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    char *own = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
    char *second = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, open("mapped", O_RDONLY), PAGE);
    CHECK(own[0] == 'a');
    own[1] = 'x', shared[2] = 'y', shared[PAGE] = 'z';
    CHECK(holds("mapped", "aby") && strcmp(own, "axc") == 0 && second[0] == 'z');
    CHECK(FAILS(mprotect(second, PAGE, PROT_WRITE), EACCES) &&
          FAILS(write(file, shared + 2 * PAGE, 1), EFAULT));
    CHECK(close(file) == 0 && unlink("mapped") == 0 && munmap(shared, PAGE) == 0 &&
          shared[PAGE] == 'z');
    own = mremap(own, PAGE, 2 * PAGE, MREMAP_MAYMOVE);
    CHECK(strcmp(own, "axc") == 0 && own[PAGE] == 'z');
}

static void devices_and_descriptors(void) {
    char bytes[2] = "x";
    int zero = open("/dev/zero", O_RDONLY), null = open("/dev/null", O_RDWR);
    CHECK(read(zero, bytes, 1) == 1 && bytes[0] == 0 && write(null, "x", 1) == 1 &&
          read(null, bytes, 1) == 0);
    CHECK(fcntl(null, F_DUPFD, 900) == 900 && close(zero) == 0 && dup(900) == zero &&
          FAILS(close(901), EBADF));
}

int main(void) {
    umask(022);
    CHECK(mkdir("/tmp/files", 0777) == 0 && chdir("/tmp/files") == 0);
    bytes_and_holes();
    names_and_links();
    a_folder_is_listed_while_it_empties();
    mappings_share_or_copy();
    devices_and_descriptors();
    puts("done");
    return 0;
}
