// Files in /data, which the enclave and its client both see. /data/given/text holds "given".
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#include "../../../../guests/programs/check.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

// NOLINTBEGIN(clang-analyzer-unix.*): a bad descriptor fails the next check
static char message[50000], received[sizeof message + 9];

static void put(const char *path, const char *bytes, size_t size) {
    int file = open("/data/new", O_WRONLY | O_CREAT | O_EXCL, 0600);
    CHECK(write(file, bytes, size) == (ssize_t)size && !close(file) && !rename("/data/new", path));
}

static int holds(const char *path, const char *bytes, size_t size) {
    int file = open(path, O_RDONLY);
    ssize_t found = read(file, received, sizeof received);
    return !close(file) && found == (ssize_t)size && memcmp(received, bytes, size) == 0;
}

static void await(const char *path) {
    while (access(path, F_OK))
        sleep_for(0.001);
}

static int entries_in(const char *path) {
    int count = 0;
    DIR *folder = opendir(path);
    while (readdir(folder))
        count++;
    closedir(folder);
    return count - 2;
}

static void use_one_file(void) {
    struct stat status;
    int file = open("one", O_RDWR | O_CREAT, 0600), end = open("one", O_WRONLY | O_APPEND);
    CHECK(write(file, "abc", 3) == 3 && pwrite(file, "z", 1, 9) == 1 && write(end, "!", 1) == 1);
    CHECK(lseek(file, 0, SEEK_CUR) == 3 && lseek(end, 0, SEEK_CUR) == 11 && !fsync(file));
    CHECK(holds("one", "abc\0\0\0\0\0\0z!", 11) && lseek(file, -1, SEEK_END) == 10);
    CHECK(!truncate("one", 2) && !stat("one", &status) && status.st_size == 2);
    CHECK(!fcntl(file, F_SETLK, &(struct flock){F_WRLCK, SEEK_END, -2, 1, 0}));
    int inner = open("/tmp/inner", O_WRONLY | O_CREAT, 0600);
    CHECK(sendfile(inner, file, &(off_t){0}, 9) == 2 && holds("/tmp/inner", "ab", 2));
    CHECK(!close(open("one", O_WRONLY | O_TRUNC)) && holds("one", "", 0));
    CHECK(!unlink("one") && FAILS(stat("one", &status), ENOENT));
    CHECK(!ftruncate(file, 7) && !fstat(file, &status) && status.st_size == 7);
}

static void use_names(void) {
    CHECK(!mkdir("a", 0700) && !mkdir("a/b", 0700) && FAILS(mkdir("a", 0700), EEXIST));
    put("a/b/c", "c", 1);
    CHECK(FAILS(rmdir("a/b"), ENOTEMPTY) && !rename("a", "d") && holds("d/b/../b/c", "c", 1));
    put("d/b/c", "again", 5);
    CHECK(holds("/data/d/b/c", "again", 5) && entries_in("d/b") == 1);
}

static void meet_refusals(void) {
    int file = open("d/b/c", O_RDWR);
    CHECK(FAILS(rename("d/b/c", "/tmp/c"), EXDEV) && FAILS(rename("/tmp/inner", "c"), EXDEV));
    CHECK(FAILS(link("d/b/c", "/tmp/c"), EXDEV) && FAILS(symlink("d", "e"), EPERM));
    CHECK(mmap(NULL, 1, PROT_READ, MAP_PRIVATE, file, 0) == MAP_FAILED && errno == ENODEV);
    CHECK(FAILS(copy_file_range(file, NULL, file, &(off_t){9}, 1, 0), EXDEV));
    CHECK(!chmod("d/b/c", 0700) && FAILS(execl("d/b/c", "c", NULL), EACCES));
    CHECK(FAILS(rmdir("/data"), EBUSY));
}

static void meet_client(void) {
    int removed = open("d/b", O_RDONLY);
    put("question", message, sizeof message);
    await("answer");
    CHECK(holds("answer", "yes", 3) && entries_in("/data") == 5);
    CHECK(FAILS(open("link/etc", O_RDONLY), ENOENT) && holds("d", "file", 4));
    CHECK(FAILS(openat(removed, "c", O_RDONLY | O_CREAT, 0600), ENOENT));
}

// It puts a file in place of a folder that the enclave knows, and adds a link to its own root.
static void client(void) {
    await("/data/question");
    CHECK(holds("/data/question", message, sizeof message) && access("/tmp/inner", F_OK));
    CHECK(!unlink("/data/d/b/c") && !rmdir("/data/d/b") && !rmdir("/data/d"));
    CHECK(!symlink("/", "/data/link"));
    put("/data/d", "file", 4);
    put("/data/unseen", "unseen", 6);
    put("/data/answer", "yes", 3);
}
// NOLINTEND(clang-analyzer-unix.*)

int main(int argc, char **argv) {
    const char *role = argc > 1 ? argv[1] : "";
    for (size_t index = 0; index < sizeof message; index++)
        message[index] = (char)(index % 251);
    if (strcmp(role, "client") == 0)
        return client(), 0;
    CHECK(!chdir("/data") && holds("given/text", "given", 5));
    use_one_file();
    use_names();
    if (strcmp(role, "alone") != 0)
        meet_refusals(), meet_client();
    puts("done");
    return 0;
}
