// Party 0 sends 4,096 bytes to party 1. The arguments are what it then does, and the mechanism.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "teesim/comm.h"

#define SIZE 4096
#define MESSAGE ((volatile char *)COMM_MESSAGE)
#define HOSTS_BUFFER ((volatile unsigned char *)(COMM_MESSAGE + COMM_MOST_BYTES))

static void misuse(void) {
    CHECK(comm(COMM_SEND, 1) == -EPERM && comm(COMM_RECEIVE, 1) == -EPERM);
    CHECK(comm(COMM_INVITE, 1) == -EINVAL && comm(COMM_WAIT, 1) == -ENOTCONN);
    CHECK(comm(COMM_SIGNAL, 0) == -EINVAL && comm(COMM_SIGNAL, 2) == -EPIPE);
    CHECK(comm(COMM_LISTEN, 2, 0) == -ESRCH && comm(COMM_LISTEN, -1UL, 0) == -EINVAL);
    CHECK(comm(COMM_CREATE, COMM_SHARED + 1, SIZE, 1) == -EINVAL);
    CHECK(comm(COMM_CREATE, COMM_SHARED, 0, 1) == -EINVAL);
    CHECK(comm(COMM_CREATE, COMM_SHARED, COMM_MOST_BYTES + 1, 1) == -EINVAL);
    CHECK(comm(COMM_CREATE, COMM_SHARED, SIZE, 2) == -EPERM);
}

static void produce(const char *act, long mechanism) {
    if (strcmp(act, "misuse") == 0)
        misuse();
    CHECK(comm(COMM_LISTEN, 1, 0) == 0 && comm(COMM_CREATE, mechanism, SIZE, 1) == 0);
    CHECK(comm(COMM_CREATE, mechanism, SIZE, 1) == -EEXIST && comm(COMM_PUBLISH, 0) == -EPERM);
    CHECK(comm(COMM_INVITE, 1) == 0 && comm(COMM_WAIT, 1) == 0);
    memset((void *)COMM_MESSAGE, 'a', SIZE);
    CHECK(comm(COMM_SEND, 1) == 0);
    CHECK(comm(COMM_SEND, 1) == -EPERM);
    if (strcmp(act, "write") == 0)
        MESSAGE[SIZE - 1] = 'b';
    if (strcmp(act, "tamper") == 0)
        HOSTS_BUFFER[SIZE - 1] ^= 1;
    for (int index = 0; strcmp(act, "show") == 0 && index < SIZE; index++)
        printf("%02x", HOSTS_BUFFER[index]);
}

// It has one hart with the producer, and so runs only once that has done its act.
static int consume(void) {
    CHECK(comm(COMM_LISTEN, 0, SIZE) == 0 && comm(COMM_JOIN, 0) == 0);
    CHECK(comm(COMM_SIGNAL, 0) == 0 && comm(COMM_RECEIVE, 0) == 0);
    return MESSAGE[SIZE - 1] == 'a' ? 0 : 7;
}

int main(int count, char **words) {
    CHECK(count == 3);
    if (comm(COMM_PARTY, 0) == 1)
        return consume();
    produce(words[1], strtol(words[2], NULL, 10));
    // Until the consumer has ended, since a party's channels close with it.
    while (comm(COMM_SIGNAL, 1) == 0) {
    }
    return 0;
}
