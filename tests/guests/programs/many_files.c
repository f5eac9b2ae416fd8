/* Fills and empties one of the runtime's tables. The arguments are the table and a count. */
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#include <arpa/inet.h>
#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "check.h"

enum { FIRST = 10 };

static int count;

#define EACH for (int index = 0; index < count; index++)

static const char *name_of(int index) {
    static char name[16];
    sprintf(name, "f%05d", index);
    return name;
}

static void close_all(void) {
    for (int file = FIRST; close(file) == 0;)
        file++;
}

/* The lowest free one is by turns at either end. */
static void descriptors(void) {
    EACH CHECK(close(FIRST - 1) == 0 && dup(1) == FIRST - 1 && dup(1) == FIRST + index);
}

static void folder(void) {
    EACH CHECK(close(open(name_of(index), O_CREAT, 0600)) == 0);
    EACH CHECK(access(name_of(index), F_OK) == 0);
    DIR *listing = opendir(".");
    CHECK(listing != NULL);
    EACH CHECK(readdir(listing) != NULL);
    EACH CHECK(unlink(name_of(count - 1 - index)) == 0);
    closedir(listing);
}

static void epoll(void) {
    int epoll = epoll_create1(0), shared = eventfd(1, 0);
    struct epoll_event event = {EPOLLIN, {0}};
    EACH CHECK(epoll_ctl(epoll, EPOLL_CTL_ADD, index % 2 ? dup(shared) : eventfd(1, 0), &event) ==
               0);
    EACH CHECK(epoll_wait(epoll, &event, 1, 0) == 1);
    EACH CHECK(epoll_ctl(epoll, EPOLL_CTL_DEL, shared + 1 + index, NULL) == 0);
}

static void connections(void) {
    struct sockaddr_in address = {AF_INET, htons(7000), {htonl(INADDR_LOOPBACK)}, {0}};
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(listener >= 0 && bind(listener, (void *)&address, sizeof address) == 0 &&
          listen(listener, count) == 0);
    EACH {
        int made = socket(AF_INET, SOCK_STREAM, 0);
        CHECK(made >= 0 && connect(made, (void *)&address, sizeof address) == 0);
    }
    EACH CHECK(accept(listener, NULL, NULL) > 0);
}

static void named_sockets(void) {
    struct sockaddr_un address = {AF_UNIX, ""};
    EACH {
        int made = socket(AF_UNIX, SOCK_DGRAM, 0);
        memcpy(address.sun_path + index % 2, name_of(index), 7);
        *address.sun_path = index % 2 ? 0 : 'f';
        CHECK(made >= 0 && bind(made, (void *)&address, sizeof address) == 0 &&
              sendto(made, "x", 1, 0, (void *)&address, sizeof address) == 1);
    }
}

static void locks(void) {
    int file = open("locked", O_CREAT | O_RDWR, 0600);
    EACH CHECK(fcntl(file, F_SETLK, &(struct flock){index % 2, SEEK_SET, 3L * index, 1, 0}) == 0);
    EACH {
        int own = open("locked", O_RDWR);
        CHECK(fcntl(own, F_OFD_SETLK, &(struct flock){F_WRLCK, SEEK_SET, 3L * index + 1, 1, 0}) ==
                  0 &&
              flock(own, LOCK_SH) == 0);
    }
}

static void watches(void) {
    int inotify = inotify_init();
    EACH CHECK(mkdir(name_of(index), 0700) == 0 &&
               inotify_add_watch(inotify, name_of(index), IN_DELETE_SELF) > 0);
    EACH CHECK(rmdir(name_of(index)) == 0);
}

static void *poll_own(void *file) {
    CHECK(poll(&(struct pollfd){(int)(long)file, POLLIN, 0}, 1, -1) == 1);
    return NULL;
}

static pthread_t start(void *(*run)(void *), long file) {
    pthread_t thread;
    pthread_attr_t small;
    CHECK(pthread_attr_init(&small) == 0 && pthread_attr_setstacksize(&small, 16384) == 0);
    CHECK(pthread_create(&thread, &small, run, (void *)file) == 0);
    return thread;
}

static void pollers(void) {
    static pthread_t threads[1000];
    EACH threads[index] = start(poll_own, eventfd(0, 0));
    EACH CHECK(eventfd_write(FIRST + index, 1) == 0 && pthread_join(threads[index], NULL) == 0);
}

static void *answer(void *unused) {
    CHECK(read(FIRST, &(char){0}, 1) == 1 && eventfd_write(FIRST + 2, 1) == 0);
    return unused;
}

static void readers(void) {
    CHECK(pipe((int[2]){0}) == 0 && eventfd(0, 0) == FIRST + 2);
    EACH start(answer, 0);
    EACH CHECK(write(FIRST + 1, "x", 1) == 1 && eventfd_read(FIRST + 2, &(eventfd_t){0}) == 0);
}

static void opened(void) { CHECK(open("/many/f00007", O_RDONLY) == FIRST); }

int main(int argc, char **argv) {
#define TABLE(name)                                                                                \
    {                                                                                              \
        #name, name                                                                                \
    }
    static const struct {
        const char *name;
        void (*use)(void);
    } tables[] = {TABLE(descriptors),   TABLE(folder), TABLE(epoll),   TABLE(connections),
                  TABLE(named_sockets), TABLE(locks),  TABLE(watches), TABLE(pollers),
                  TABLE(readers),       TABLE(opened)};
    CHECK(argc == 3);
    count = (int)strtol(argv[2], NULL, 10);
    while (dup(1) < FIRST - 1) {
    }
    for (size_t index = 0; index < sizeof tables / sizeof *tables; index++)
        if (strcmp(argv[1], tables[index].name) == 0)
            tables[index].use();
    close_all();
    puts("done");
    return 0;
}
