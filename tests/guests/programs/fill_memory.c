// Reads more of the disk than Linux can cache, and prints what each zone of memory then holds.
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

int main(void) {
    static char piece[1 << 16];
    int disk = open("/dev/vda", O_RDONLY), zones = open("/proc/zoneinfo", O_RDONLY);
    for (int count = 0; count < (96 << 20) / (int)sizeof piece; count++)
        if (read(disk, piece, sizeof piece) != sizeof piece)
            return 1;
    for (ssize_t size; (size = read(zones, piece, sizeof piece)) > 0;)
        fwrite(piece, 1, size, stdout);
    return 0;
}
