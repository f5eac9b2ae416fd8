// Writes the page, and becomes lighttpd.
#include "../common/system.h"

#include <sys/stat.h>

int main(int argc, char **argv) {
    const char *usage = "site PAGE_SIZE SEED";
    if (argc != 3)
        exit_with_usage(usage);
    size_t size = number(argv[1], usage);
    char *page = seeded_text(size, number(argv[2], usage));
    mkdir("/tmp/www", 0755);
    write_file("/tmp/www/page.html", page, size);
    free(page);
    execl("/usr/sbin/lighttpd", "lighttpd", "-D", "-f", "/etc/lighttpd.conf", NULL);
    fail("lighttpd could not be started");
}
