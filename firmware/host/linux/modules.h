/* What each of our inits does first. teesim/hosts/linux/build.py packs the modules. */
#pragma once

#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EARLY_MODULES "/modules"
#define LATE_MODULES "/late-modules" /* which look for devices, and so wait until Linux wakes */

static inline void mount_system(void) {
    const char *const systems[][2] = {{"/dev", "devtmpfs"}, {"/proc", "proc"}, {"/sys", "sysfs"}};
    for (unsigned index = 0; index < sizeof systems / sizeof *systems; index++) {
        mkdir(systems[index][0], 0755);
        if (mount("", systems[index][0], systems[index][1], 0, NULL))
            err(1, "mounting %s", systems[index][0]);
    }
}

/* In the order of their names. Each file is deleted, to free its memory. */
static inline bool load_modules(const char *path) {
    struct dirent **entries = NULL;
    int folder = open(path, O_RDONLY);
    if (folder < 0) /* there are none */
        return true;
    int count = scandir(path, &entries, NULL, alphasort);
    bool loaded = true;
    for (int index = 0; index < count; index++) {
        const char *name = entries[index]->d_name;
        if (loaded && name[0] != '.') {
            int file = openat(folder, name, O_RDONLY);
            loaded = !syscall(SYS_finit_module, file, "", 0) && !close(file) &&
                     !unlinkat(folder, name, 0);
        }
        free(entries[index]);
    }
    free((void *)entries);
    close(folder);
    return loaded;
}
