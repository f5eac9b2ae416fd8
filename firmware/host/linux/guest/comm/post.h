/* Between a party of a comm/ workload and the VMM. A user's program is compiled with this, so it
 * includes nothing of the firmware's. */
#pragma once

#include <stdint.h>

/* Guest physical. The first two lie at the end of the shared half. */
#define GUEST_POST 0xfefff000UL
#define GUEST_GROUP_BUFFER 0xff000000UL /* the same memory in each guest of a group */
#define GUEST_POST_BELL 0x10004000UL    /* takes an enum errand, as a word */

/* Each returns once it is done, and the vCPU waits until then. */
enum errand { ERRAND_POST, ERRAND_FETCH };

struct note {
    uint64_t mechanism, size; /* of an invitation */
    uint32_t nonce[3];        /* of a message */
    uint8_t secret[16];       /* an invitation's key, or a message's tag */
};

struct post {
    uint64_t party, buffer_size;
    uint64_t peer;
    int64_t error; /* 0, or a negated errno */
    struct note note;
};
