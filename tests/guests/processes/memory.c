#include "cases.h"

static int resident(void *address, long size) {
    unsigned char pages[64];
    int count = 0;
    CHECK(mincore(address, size, pages) == 0);
    for (long page = 0; page < size / PAGE; page++)
        count += pages[page] & 1;
    return count;
}

static void exit_with_code(int, siginfo_t *info, void *) { _exit(40 + info->si_code); }

CASE(truncation_reaches_every_mapping) {
    int file = scratch_file(3 * PAGE), ends[2];
    volatile char *shared = mmap(NULL, 3 * PAGE, RW, MAP_SHARED, file, 0);
    volatile char *own = mmap(NULL, 3 * PAGE, RW, MAP_PRIVATE, file, 0);
    shared[20] = shared[PAGE] = own[2 * PAGE] = 1;
    CHECK(pipe(ends) == 0);
    pid_t other = CHILD(handle(SIGBUS, exit_with_code, 0), shared[PAGE]++, raise(SIGSTOP),
                        (void)shared[PAGE]);
    CHECK(waitpid(other, NULL, WUNTRACED) == other && ftruncate(file, 10) == 0);
    CHECK(kill(other, SIGCONT) == 0 && ending_of(other) == 40 + BUS_ADRERR);
    CHECK(ending_of(CHILD((void)own[2 * PAGE])) == -SIGBUS);
    CHECK(FAILS(write(ends[1], (char *)shared + PAGE, 1), EFAULT));
    CHECK(ftruncate(file, 3 * PAGE) == 0 && !shared[20] && !shared[PAGE] && !own[2 * PAGE]);
}

CASE(pages_come_when_they_are_asked_for) {
    CHECK(resident(anonymous(16 * PAGE, MAP_PRIVATE), 16 * PAGE) == 0);
    CHECK(resident(anonymous(16 * PAGE, MAP_PRIVATE | MAP_POPULATE), 16 * PAGE) == 16);
    char *memory = anonymous(8 * PAGE, MAP_PRIVATE);
    CHECK(mlock(memory + 1, PAGE) == 0 && resident(memory, 8 * PAGE) == 2);
    CHECK(FAILS(madvise(memory, PAGE, MADV_DONTNEED), EINVAL));
    CHECK(munlock(memory, 8 * PAGE) == 0 && madvise(memory, PAGE, MADV_DONTNEED) == 0);
    CHECK(madvise(memory + 4 * PAGE, 4 * PAGE, 23 /* POPULATE_WRITE */) == 0);
    CHECK(resident(memory, 8 * PAGE) == 5);
    CHECK(mlockall(MCL_FUTURE) == 0 && resident(anonymous(4 * PAGE, MAP_PRIVATE), 4 * PAGE) == 4);
}

CASE(advice_reaches_a_child) {
    char *memory = memset(anonymous(3 * PAGE, MAP_PRIVATE), 1, 3 * PAGE);
    CHECK(madvise(memory, PAGE, MADV_DONTFORK) == 0);
    CHECK(madvise(memory + PAGE, PAGE, MADV_WIPEONFORK) == 0);
    CHECK(!ending_of(CHILD(CHECK(!is_readable(memory) && !memory[PAGE] && memory[2 * PAGE]))));
    char *shared = memset(anonymous(2 * PAGE, MAP_SHARED), 1, 2 * PAGE);
    CHECK(!ending_of(CHILD(CHECK(madvise(shared, PAGE, MADV_REMOVE) == 0))));
    CHECK(memory[0] && memory[PAGE] && !shared[0] && shared[PAGE]);
}

CASE(remapping_moves_shares_and_leaves) {
    char *large = anonymous(5 * MIB + PAGE, MAP_PRIVATE);
    large[0] = large[5 * MIB - 1] = 3;
    pid_t holder = CHILD(sleep_for(0.002), CHECK(large[0] == 3));
    char *moved = mremap(large, 5 * MIB, 9 * MIB, MREMAP_MAYMOVE);
    CHECK(moved != large && !is_readable(large) && is_readable(large + 5 * MIB));
    CHECK(mmap(large, PAGE, RW, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == large && !large[0]);
    CHECK(moved[0]++ == 3 && moved[5 * MIB - 1] == 3 && !moved[9 * MIB - 1] && !ending_of(holder));
    char *copy =
        (char *)syscall(SYS_mremap, moved, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_DONTUNMAP, 0);
    CHECK(copy[0] == 4 && moved[0] == 0);
    char *shared = anonymous(PAGE, MAP_SHARED), *twin = mremap(shared, 0, PAGE, MREMAP_MAYMOVE);
    shared[0] = 5;
    CHECK(twin != shared && twin[0] == 5);
    char *file = mmap(NULL, 2 * PAGE, RW, MAP_SHARED, scratch_file(2 * PAGE), 0);
    file[PAGE] = 6;
    CHECK(remap_file_pages(file, PAGE, 0, 1, 0) == 0 && file[0] == 6);
}

static int recurse(long depth) {
    volatile char frame[PAGE];
    frame[0] = 1;
    __asm__ volatile("" ::"r"(frame) : "memory");
    return depth ? recurse(depth - 1) + frame[0] : 0;
}

CASE(the_stack_grows_to_its_limit) {
    CHECK(ending_of(CHILD(set_limit(RLIMIT_STACK, MIB), recurse(2 * MIB / PAGE))) == -SIGSEGV);
    CHECK(ending_of(CHILD(set_limit(RLIMIT_STACK, 12 * MIB), recurse(9 * MIB / PAGE))) == 0);
}

CASE(limits_on_memory_hold) {
    set_limit(RLIMIT_DATA, 6 * MIB);
    CHECK(mmap(NULL, 7 * MIB, RW, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED);
    char *reserved = mmap(NULL, 7 * MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(FAILS(mprotect(reserved, 7 * MIB, RW), ENOMEM) && mprotect(reserved, MIB, RW) == 0);
    set_limit(RLIMIT_AS, 64 * MIB);
    CHECK(mmap(NULL, 60 * MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED);
    CHECK(errno == ENOMEM && anonymous(MIB, MAP_SHARED));
}

CASE(more_processes_than_page_tables_share_a_page) {
    enum { COUNT = 270 };
    int ends[2];
    char *page = anonymous(PAGE, MAP_PRIVATE);
    page[0] = 7;
    CHECK(pipe(ends) == 0);
    for (int index = 0; index < COUNT; index++)
        CHILD(close(ends[1]), CHECK(read(ends[0], &(char){0}, 1) == 0), _exit(page[0]++));
    page[0] = 8;
    close(ends[1]);
    for (int index = 0, status; index < COUNT; index++)
        CHECK(wait(&status) > 0 && status == 7 << 8);
}

CASE(a_process_reads_and_writes_its_childs_memory) {
    static char text[8] = "parent";
    pid_t child = CHILD(strcpy(text, "child"), raise(SIGSTOP), _exit(text[0]));
    char copy[8];
    struct iovec here = {copy, sizeof copy}, there = {text, sizeof text};
    CHECK(waitpid(child, NULL, WUNTRACED) == child);
    CHECK(process_vm_readv(child, &here, 1, &there, 1, 0) == 8 && !strcmp(copy, "child"));
    copy[0] = 'w';
    CHECK(process_vm_writev(child, &here, 1, &there, 1, 0) == 8 && text[0] == 'p');
    CHECK(kill(child, SIGCONT) == 0 && ending_of(child) == 'w');
}

static void *wait_at(void *barrier) {
    volatile long own = (long)&own;
    pthread_barrier_wait(barrier);
    return (void *)(own - (long)&own);
}

CASE(more_stacks_than_page_tables) {
    enum { COUNT = 600 };
    static pthread_t threads[COUNT];
    pthread_barrier_t barrier;
    pthread_attr_t large;
    CHECK(!pthread_barrier_init(&barrier, NULL, COUNT + 1) && !pthread_attr_init(&large));
    char *stacks = mmap(NULL, COUNT * 2 * MIB, RW,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
    for (long index = 0; index < COUNT; index++)
        CHECK(!pthread_attr_setstack(&large, stacks + index * 2 * MIB, 2 * MIB) &&
              !pthread_create(&threads[index], &large, wait_at, &barrier));
    pthread_barrier_wait(&barrier);
    for (int index = 0; index < COUNT; index++)
        CHECK(!finish(threads[index]));
    CHECK(munmap(stacks, COUNT * 2 * MIB) == 0 && !ending_of(CHILD()));
}
