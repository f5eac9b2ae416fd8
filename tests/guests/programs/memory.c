/* The memory calls, as Linux defines them. It is run with about 60 MiB to spend. */
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "check.h"

#define PAGE 4096L
#define MIB (1L << 20)

static char *map(char *at, long size, int protection, int flags) {
    return mmap(at, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
}

static char *writable(long size) {
    char *memory = map(NULL, size, PROT_READ | PROT_WRITE, 0);
    CHECK(memory != MAP_FAILED);
    return memory;
}

static int can_write(char *address) { return syscall(SYS_getrandom, address, 1, 0) == 1; }

static void freed_memory_comes_back_zeroed(void) {
    for (int round = 0; round < 12; round++) {
        long size = 20 * MIB + round * PAGE;
        char *memory = writable(size);
        for (long offset = 0; offset < size; offset += 64 * PAGE + 8)
            CHECK(memory[offset]++ == 0);
        CHECK(munmap(memory, size) == 0);
        CHECK(!can_write(memory + size) && errno == EFAULT);
    }
}

static void parts_of_a_large_mapping_change_alone(void) {
    char *memory = writable(4 * MIB), *page = memory + MIB;
    memset(page - PAGE, 7, 5 * PAGE);
    CHECK(munmap(page, PAGE) == 0);
    CHECK(!can_write(page) && page[-1] == 7 && page[PAGE] == 7);
    CHECK(mprotect(page - PAGE, 2 * PAGE, PROT_READ) == -1 && errno == ENOMEM);
    CHECK(mprotect(page + PAGE, PAGE, PROT_NONE) == 0 && !can_write(page + PAGE));
    CHECK(mprotect(page + PAGE, PAGE, PROT_READ) == 0 && page[PAGE] == 7);
    CHECK(madvise(page + 2 * PAGE, PAGE, MADV_DONTNEED) == 0 && page[2 * PAGE] == 0);
    CHECK(map(page + 3 * PAGE, PAGE, PROT_READ, MAP_FIXED_NOREPLACE) == MAP_FAILED);
    CHECK(page[3 * PAGE] == 7);
    CHECK(map(page + 3 * PAGE, PAGE, PROT_READ, MAP_FIXED) == page + 3 * PAGE);
    CHECK(page[3 * PAGE] == 0 && munmap(memory, 4 * MIB) == 0);
}

static void a_reservation_commits_nothing(void) {
    char *reserved = map(NULL, 64L << 30, PROT_NONE, 0);
    CHECK(reserved != MAP_FAILED);
    CHECK(mprotect(reserved + MIB, PAGE, PROT_WRITE) == 0 && can_write(reserved + MIB));
    CHECK(munmap(reserved, 64L << 30) == 0);
}

static void the_heap_grows_and_shrinks(void) {
    char *start = (char *)syscall(SYS_brk, 0), *end = start + 5 * MIB;
    CHECK((char *)syscall(SYS_brk, end) == end);
    end[-1] = end[-3 * MIB] = 1;
    CHECK((char *)syscall(SYS_brk, end - 2 * PAGE) == end - 2 * PAGE);
    CHECK((char *)syscall(SYS_brk, end) == end && end[-1] == 0 && end[-3 * MIB] == 1);
    CHECK((char *)syscall(SYS_brk, start) == start);
}

static void a_mapping_grows_with_its_contents(void) {
    char *memory = writable(3 * PAGE);
    memory[PAGE] = 7;
    char *larger = mremap(memory, 3 * PAGE, 5 * MIB, MREMAP_MAYMOVE);
    CHECK(larger != MAP_FAILED && larger[PAGE] == 7 && larger[5 * MIB - 1] == 0);
    CHECK(mremap(larger, 5 * MIB, 2 * PAGE, 0) == larger && !can_write(larger + 2 * PAGE));
}

static long blocks_until_refused(long size) {
    char *last = NULL, *block;
    long count = 0;
    for (; (block = map(NULL, size, PROT_READ | PROT_WRITE, 0)) != MAP_FAILED;
         count++, last = block) {
        for (long offset = 0; offset < size; offset += PAGE)
            *(char **)(block + offset) = last;
    }
    CHECK(errno == ENOMEM);
    for (; (block = last); munmap(block, size))
        last = *(char **)block;
    return count;
}

static void exhaustion_is_an_error_and_small_blocks_make_way_for_large(void) {
    CHECK(blocks_until_refused(MIB / 4) > 4 * 58 && blocks_until_refused(4 * MIB) > 13);
}

static void bad_arguments_are_refused(void) {
    CHECK(syscall(SYS_mmap, 0, 0, 0, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == -1 && errno == EINVAL);
    CHECK(map(NULL, 1L << 50, PROT_READ, 0) == MAP_FAILED && errno == ENOMEM);
    CHECK(map((char *)0xffffffc000000000, PAGE, PROT_READ, MAP_FIXED) == MAP_FAILED);
    CHECK(munmap((char *)1, PAGE) == -1 && errno == EINVAL);
    CHECK(write(1, (char *)0xffffffc000000000, 8) == -1 && errno == EFAULT);
    CHECK(FAILS(syscall(499), ENOSYS) && FAILS(syscall(SYS_syslog, 0, 0, 0), EPERM));
}

int main(void) {
    freed_memory_comes_back_zeroed();
    parts_of_a_large_mapping_change_alone();
    a_reservation_commits_nothing();
    the_heap_grows_and_shrinks();
    a_mapping_grows_with_its_contents();
    exhaustion_is_an_error_and_small_blocks_make_way_for_large();
    bad_arguments_are_refused();
    puts("done");
    return 0;
}
