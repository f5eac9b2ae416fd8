// Makes a guest leave in one way, over and over. The simulator times the exits.
#include "../common/driver.h"
#include "teesim/marks.h"

#include <fcntl.h>
#include <sys/stat.h>

#define USAGE "exits device|timer|fault COUNT"
#define PAGE 4096

// Under Linux, which keeps the disk's registers for its driver.
static void read_uart(int memory, size_t count) {
    enum { UART = 0x10000000, STATUS = 5 };
    const volatile char *uart = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, memory, UART);
    require(uart != MAP_FAILED, "there is no UART");
    for (size_t done = 0; done < count; done++)
        require(uart[STATUS], "the UART is busy");
}

// Each fstat() of the disk reads its size, in two loads from the device.
static void read_device(size_t count) {
    int memory = open("/dev/mem", O_RDONLY);
    if (memory >= 0)
        return read_uart(memory, count);
    struct stat status;
    int disk = open("/dev/vda", O_RDONLY);
    require(disk >= 0, "there is no /dev/vda; set tee=vm or tee=zion");
    for (size_t done = 0; done < count; done += 2)
        require(fstat(disk, &status) == 0 && status.st_size > 0, "the disk has no size");
}

// For that many ticks, if there is one in 100,000 cycles.
static void spin(size_t count) {
    for (uint64_t end = cycles() + count * 100000; cycles() < end;)
        for (int turn = 0; turn < 1000; turn++)
            __asm__ volatile("");
}

static void touch_pages(size_t count) {
    static volatile char *memory; // kept until the exit
    memory = allocate(count * PAGE);
    for (size_t page = 0; page < count; page++)
        memory[page * PAGE] = 1;
}

int main(int argc, char **argv) {
    if (argc != 3)
        exit_with_usage(USAGE);
    size_t count = parse_size(argv[2], USAGE);
    mark_region_begin();
    if (strcmp(argv[1], "device") == 0)
        read_device(count);
    else if (strcmp(argv[1], "timer") == 0)
        spin(count);
    else if (strcmp(argv[1], "fault") == 0)
        touch_pages(count);
    else
        exit_with_usage(USAGE);
    mark_region_end();
    return 0;
}
