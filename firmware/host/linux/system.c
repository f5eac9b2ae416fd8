#include <arpa/inet.h>
#include <linux/random.h>
#include <net/if.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "host/linux/system.h"

#define MOST_FILES 0x10000

u64 logged_process;

void log_failure(const char *pattern, ...) {
    char text[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, pattern);
    vsnprintf(text, sizeof text, pattern, arguments);
    va_end(arguments);
    log_bytes(RECORD_FAILURE, text, strlen(text));
}

void write_text(const char *path, const char *text) {
    int file = open(path, O_WRONLY);
    require(write(file, text, strlen(text)) > 0, path);
    close(file);
}

/* Or else a program's first getrandom() would wait for Linux to gather entropy. */
void seed_linux(u64 seed) {
    struct {
        int bits, size;
        u64 seed[4];
    } entropy = {256, sizeof entropy.seed, {seed}};
    int random = open("/dev/random", O_RDWR);
    require(!ioctl(random, RNDADDENTROPY, &entropy) && !ioctl(random, RNDRESEEDCRNG), "seeding");
    close(random);
}

void raise_file_limit(void) { setrlimit(RLIMIT_NOFILE, &(struct rlimit){MOST_FILES, MOST_FILES}); }

static void switch_on(const char *protocol, const char *interface, const char *setting) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "/proc/sys/net/%s/conf/%s/%s", protocol, interface, setting);
    write_text(path, "1");
}

void bring_up(const char *interface, const char *address) {
    switch_on("ipv4", interface, "route_localnet");
    switch_on("ipv6", interface, "disable_ipv6"); /* whose discovery would go on beside the work */
    struct ifreq request = {};
    strlcpy(request.ifr_name, interface, sizeof request.ifr_name);
    *(struct sockaddr_in *)&request.ifr_addr =
        (struct sockaddr_in){.sin_family = AF_INET, .sin_addr = {inet_addr(address)}};
    int any = socket(AF_INET, SOCK_DGRAM, 0);
    require(!ioctl(any, SIOCSIFADDR, &request), interface);
    request.ifr_flags = IFF_UP;
    require(!ioctl(any, SIOCSIFFLAGS, &request), interface);
    close(any);
}
