/* Linux's init. It is all of ours that a saved machine holds, so that every design can wake the
 * same one. It then becomes the launcher, which it finds in the boot blob. */
#include <string.h>

#include "host/linux/modules.h"
#include "host/linux/shared.h"

#include "common/boot_info.h"

static void write_file(const char *path, const void *bytes, u64 size) {
    int file = open(path, O_WRONLY | O_CREAT, 0755);
    if (write(file, bytes, size) != (ssize_t)size || close(file))
        err(1, "writing %s", path);
}

int main(void) {
    mount_system();
    map_shared_memory();
    if (!load_modules(EARLY_MODULES))
        err(1, "loading modules");
    /* A blob with no launcher is for saving the machine. Linux wakes beside another. */
    if (!tree_find(HANDOVER->blob, "linux", "launcher").size)
        write_file("/sys/power/state", "mem", strlen("mem"));
    const u8 *place = tree_find(HANDOVER->blob, "linux", "launcher").bytes;
    write_file("/launcher", (const void *)(HANDOVER->blob + big_endian(place, 8)),
               big_endian(place + 8, 8));
    execl("/launcher", "launcher", NULL);
    err(1, "starting the launcher");
}
