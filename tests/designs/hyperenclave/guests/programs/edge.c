// Both sides of HyperEnclave's edge. With "key", it prints its sealing key.
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#include "../../../../guests/programs/check.h"

#include <unistd.h>

#include "teesim/sdk.h"

// The first four have each direction.
enum { CALL_BACK = 4, DAWDLE, UNMAP_MONITOR, ODD_SIZE = 1001 };

// Gives the sum of the bytes that it found, and leaves each one higher.
static long add_one(void *buffer, size_t size) {
    long sum = 0;
    for (unsigned char *byte = buffer; byte < (unsigned char *)buffer + size; byte++)
        sum += (*byte)++;
    return sum;
}

static void check_directions(long (*call)(unsigned long, enum edge_direction, void *, size_t),
                             char *shared) {
    static const struct {
        long found, left;
    } expected[] = {[EDGE_USER_CHECK] = {5, 6}, {5, 5}, {0, 1}, {5, 6}};
    char own[ODD_SIZE + 2];
    for (enum edge_direction direction = 0; direction <= EDGE_IN_OUT; direction++) {
        char *data = memset(direction ? own + direction % 2 : shared, 5, ODD_SIZE + 1);
        CHECK(call(direction, direction, data, ODD_SIZE) == ODD_SIZE * expected[direction].found);
        CHECK(data[0] == expected[direction].left && data[ODD_SIZE - 1] == data[0]);
        CHECK(data[ODD_SIZE] == 5);
    }
    CHECK(call(99, EDGE_IN, own, 1) == -EINVAL);
    CHECK(call(EDGE_IN, EDGE_IN, calloc(1, 1 << 20), 1 << 20) == -ENOMEM);
}

static long call_back(void *shared, size_t size) {
    check_directions(ocall, shared);
    return (long)size;
}

// Each of these stops the enclave for something that is not the application's business.
static long dawdle(void *buffer, size_t size) {
    (void)buffer;
    sleep_for(0.002);
    for (double until = seconds(CLOCK_MONOTONIC) + 0.001; seconds(CLOCK_MONOTONIC) < until;) {
    }
    CHECK(write(STDOUT_FILENO, "inside\n", 7) == 7);
    return (long)size;
}

// A program in user mode can make its runtime's calls. The monitor would not survive this one.
static long unmap_monitor(void *buffer, size_t size) {
    enum { CALL_UNMAP = 11 };
    EDGE_CALL(0x73, CALL_UNMAP, (unsigned long)buffer, 0);
    return (long)size;
}

static const struct edge_entry calls[] = {
    {add_one, EDGE_USER_CHECK},      {add_one, EDGE_IN},           {add_one, EDGE_OUT},
    {add_one, EDGE_IN_OUT},          {call_back, EDGE_USER_CHECK}, {dawdle, EDGE_USER_CHECK},
    {unmap_monitor, EDGE_USER_CHECK}};

static void application(void) {
    CHECK(ecall(0, EDGE_USER_CHECK, NULL, 0) == -EPIPE && !edge_connect(calls, 4));
    char *shared = edge_share(ODD_SIZE + 1);
    check_directions(ecall, shared);
    CHECK(ecall(CALL_BACK, EDGE_USER_CHECK, shared, 7) == 7);
    CHECK(ecall(DAWDLE, EDGE_USER_CHECK, NULL, 8) == 8);
    CHECK(ecall(UNMAP_MONITOR, EDGE_USER_CHECK, (void *)0x80000000, 9) == 9);
    CHECK(ecall(UNMAP_MONITOR, EDGE_USER_CHECK, (void *)0xffffff8080000000, 9) == 9);

    // The enclave goes by its own table, and copies nothing outside the marshalling buffer.
    CHECK(ecall(EDGE_OUT, EDGE_USER_CHECK, (void *)calls, 8) == -EFAULT);
    CHECK(ecall(EDGE_IN, EDGE_USER_CHECK, shared, -(size_t)shared) == -EFAULT);
    CHECK(EDGE_CALL(EDGE_INSTRUCTION, 3 /* CALL_DESTROY */, EDGE_SHARED->enclave, 0).error);
    CHECK(EDGE_CALL(EDGE_INSTRUCTION, EDGE_ERESUME, EDGE_SHARED->enclave, 0).error == EDGE_NOT_NOW);
    edge_stop();
    CHECK(ecall(0, EDGE_USER_CHECK, NULL, 0) == -EPIPE);
    puts("done");
}

int main(int argc, char **argv) {
    unsigned long key[4];
    if (argc == 1) {
        CHECK(ocall(0, EDGE_USER_CHECK, NULL, 0) == -EPIPE);
        CHECK(!edge_serve(calls, sizeof calls / sizeof *calls));
    } else if (strcmp(argv[1], "key") == 0) {
        CHECK(!edge_sealing_key(key));
        printf("%lx %lx %lx %lx\n", key[0], key[1], key[2], key[3]);
    } else {
        application();
    }
    return 0;
}
