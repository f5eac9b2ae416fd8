// What only a guest has: a disk, and under ZION a report and entropy.
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "check.h"

#define SPAN 0x600000

static unsigned char model[SPAN], buffer[0x30000];

// Over more than the cache holds, at any offset and size. Each guest must start with zeroes.
static void use_disk(void) {
    memset(model, 0, SPAN); // first, or the cache would count this memory as free
    int disk = open("/dev/vda", O_RDWR);
    CHECK(disk >= 0);
    off_t end = lseek(disk, 0, SEEK_END);
    CHECK(end >= SPAN);
    for (int round = 0; round < 200; round++) {
        size_t size = 1 + random() % (round % 2 ? 1000 : sizeof buffer);
        off_t offset = random() % (SPAN - size) & (round % 3 ? ~0L : ~0x1ffffL);
        if (random() % 2) {
            memset(model + offset, round, size);
            CHECK(pwrite(disk, model + offset, size, offset) == (ssize_t)size);
        } else {
            CHECK(pread(disk, buffer, size, offset) == (ssize_t)size);
            CHECK(memcmp(buffer, model + offset, size) == 0);
        }
        CHECK(round % 50 || fsync(disk) == 0);
    }
    CHECK(pwrite(disk, buffer, 10, end - 4) == 4 && FAILS(pwrite(disk, buffer, 1, end), ENOSPC));
    CHECK(pread(disk, buffer, 10, end) == 0 && fsync(disk) == 0);
}

static void print_from(const char *path, const char *nonce, size_t size) {
    int device = open(path, O_RDWR);
    CHECK(!nonce || (FAILS(write(device, nonce, 3), EINVAL) && write(device, nonce, 32) == 32));
    CHECK(read(device, buffer, size) == (ssize_t)size);
    for (size_t index = 0; index < size; index++)
        printf("%02x", buffer[index]);
    puts("");
}

int main(int count, char **words) {
    CHECK(count == 2);
    if (strcmp(words[1], "disk") == 0) {
        use_disk();
    } else if (strcmp(words[1], "privileged") == 0) {
        __asm__ volatile("csrr a0, sstatus" ::: "a0");
    } else {
        char nonce[32];
        CHECK(read(0, nonce, sizeof nonce) == sizeof nonce);
        print_from("/dev/report", nonce, 128);
        print_from("/dev/hwrng", NULL, 11);
        print_from("/dev/hwrng", NULL, 11);
    }
    return 0;
}
