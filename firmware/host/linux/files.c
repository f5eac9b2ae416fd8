/* A process's files, on their way in and out. */
#include <ftw.h>

#include "host/linux/launcher.h"

#define HEADER_SIZE 110
#define OPEN_FOLDERS 32

enum field { MODE = 1, SIZE = 6, NAME_SIZE = 11 };

static u64 field_of(const char *header, enum field field) {
    char digits[9] = {0};
    memcpy(digits, header + 6 + 8UL * field, 8);
    return strtoul(digits, NULL, 16);
}

static bool create(const char *name, mode_t mode, const char *content, u64 size) {
    if (S_ISDIR(mode))
        return !mkdir(name, mode & 0777);
    if (S_ISLNK(mode)) {
        char *target = strndup(content, size);
        bool made = !symlink(target, name);
        free(target);
        return made;
    }
    int file = open(name, O_WRONLY | O_CREAT | O_EXCL, mode & 0777);
    return write(file, content, size) == (ssize_t)size && !close(file);
}

void unpack(const char *archive) {
    for (const char *name; strcmp(name = archive + HEADER_SIZE, "TRAILER!!!") != 0;) {
        const char *content = archive + align_up(HEADER_SIZE + field_of(archive, NAME_SIZE), 4);
        u64 size = field_of(archive, SIZE);
        require(create(name, field_of(archive, MODE), content, size), name);
        archive = content + align_up(size, 4);
    }
}

char **read_strings(const char *path) {
    FILE *file = fopen(path, "re");
    require(file, path);
    char **strings = NULL;
    for (u64 count = 0;; count++) {
        char *string = NULL;
        size_t room = 0;
        strings = (char **)reallocarray((void *)strings, count + 1, sizeof *strings);
        if (getdelim(&string, &room, '\0', file) < 0) {
            strings[count] = NULL;
            free(string);
            fclose(file);
            return strings;
        }
        strings[count] = string;
    }
}

void log_file(u64 kind, const char *path) {
    static char piece[PAGE_SIZE];
    int file = open(path, O_RDONLY);
    for (ssize_t size; (size = read(file, piece, sizeof piece)) > 0;)
        log_bytes(kind, piece, size);
    close(file);
}

static int give_back_one(const char *path, const struct stat *status, int, struct FTW *) {
    if (S_ISREG(status->st_mode)) {
        log_bytes(RECORD_FILE, path, strlen(path));
        log_file(RECORD_FILE_DATA, path);
    }
    return 0;
}

void give_back(const char *path) { nftw(path, give_back_one, OPEN_FOLDERS, FTW_PHYS | FTW_MOUNT); }
