/* The calls of teesim/comm.h for a process of a Linux guest, into which this is linked. A message
 * is copied through the host's buffer, and the VMM carries the notes. */
#define _DEFAULT_SOURCE   /* NOLINT(bugprone-reserved-identifier) */
#define COMM_IN_LIBRARY 1 /* as for the program */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

#include "host/linux/guest/comm/post.h"
#include "teesim/comm.h"
#include "teesim/marks.h"

#define PAGE 4096
#define MESSAGE ((uint8_t *)COMM_MESSAGE)
#define BUFFER (MESSAGE + COMM_MOST_BYTES)

/* As in common/crypto/crypto.h. */
void gcm_encrypt(void *bytes, uint64_t size, const void *key, const void *nonce, void *tag);
bool gcm_decrypt(void *bytes, uint64_t size, const void *key, const void *nonce, const void *tag);

static struct post *post;
static volatile uint32_t *bell;
static struct note terms;
static enum { NONE, AWAY, HELD, PUBLISHED } state;
static bool publishes;
static uint16_t invited[MARK_MAX_ENCLAVE];
static unsigned invited_count;

static void *map_physical(void *place, uint64_t address, uint64_t size) {
    int memory = open("/dev/mem", O_RDWR), flags = MAP_SHARED | (place ? MAP_FIXED : 0);
    void *mapped = mmap(place, size, PROT_READ | PROT_WRITE, flags, memory, (off_t)address);
    if (mapped == MAP_FAILED)
        err(1, "mapping /dev/mem");
    close(memory);
    return mapped;
}

static long run_errand(enum errand errand, uint64_t peer) {
    mark_begin(ACTIVITY_SWITCH);
    post->peer = peer;
    __asm__ volatile("fence" ::: "memory");
    *bell = errand;
    __asm__ volatile("fence" ::: "memory");
    mark_end();
    return post->error;
}

static long tell(uint64_t peer, struct note note) {
    post->note = note;
    return run_errand(ERRAND_POST, peer);
}

static long hear(uint64_t peer, struct note *note) {
    long error = run_errand(ERRAND_FETCH, peer);
    *note = post->note;
    return error;
}

/* Every page gets its frame now, as in an enclave. Other parties may be using the buffer. */
static long open_message(bool creates) {
    if (terms.mechanism > COMM_SHARED || !terms.size || terms.size > COMM_MOST_BYTES)
        return -EINVAL;
    if (terms.mechanism > COMM_COPY_ENCRYPT)
        return -EOPNOTSUPP;
    if (terms.size > post->buffer_size)
        return -ENOSPC;
    if (mmap(MESSAGE, terms.size, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_POPULATE, -1, 0) == MAP_FAILED)
        return -errno;
    map_physical(BUFFER, GUEST_GROUP_BUFFER, terms.size);
    for (uint64_t offset = 0; offset < terms.size; offset += PAGE)
        __asm__ volatile("amoor.w zero, zero, (%0)" ::"r"(BUFFER + offset) : "memory");
    state = creates ? HELD : AWAY;
    return 0;
}

static long create(uint64_t mechanism, uint64_t size, bool to_publish) {
    terms = (struct note){.mechanism = mechanism, .size = size};
    publishes = to_publish;
    return getrandom(terms.secret, sizeof terms.secret, 0) < 0 ? -errno : open_message(true);
}

static long invite(uint64_t peer) {
    long error = state && invited_count < MARK_MAX_ENCLAVE ? tell(peer, terms) : -EINVAL;
    if (!error)
        invited[invited_count++] = peer;
    return error;
}

static long join(uint64_t peer) {
    long error = hear(peer, &terms);
    return error ? error : open_message(false);
}

static void copy(void *to, const void *from) {
    mark_begin(ACTIVITY_COPY);
    memcpy(to, from, terms.size);
    mark_end();
}

static struct note fill_buffer(void) {
    static uint32_t count;
    struct note note = {.nonce = {post->party + 1, ++count}};
    if (terms.mechanism == COMM_COPY_ENCRYPT) {
        mark_begin(ACTIVITY_ENCRYPTION);
        gcm_encrypt(MESSAGE, terms.size, terms.secret, note.nonce, note.secret);
        mark_end();
    }
    copy(BUFFER, MESSAGE);
    return note;
}

static long send_message(uint64_t peer) {
    bool takes_back = peer == post->party;
    if (state != (takes_back ? PUBLISHED : HELD))
        return -EPERM;
    state = takes_back ? HELD : AWAY;
    return takes_back ? 0 : tell(peer, fill_buffer());
}

static long publish(void) {
    if (state != HELD || !publishes)
        return -EPERM;
    struct note note = fill_buffer();
    long error = 0;
    state = PUBLISHED;
    for (unsigned turn = 0; turn < invited_count && !error; turn++)
        error = tell(invited[turn], note);
    return error;
}

/* It is decrypted once it is in private memory, where the host can no longer change it. */
static long receive(uint64_t peer) {
    struct note note;
    long error = state ? hear(peer, &note) : -EPERM;
    if (error)
        return error;
    copy(MESSAGE, BUFFER);
    if (terms.mechanism == COMM_COPY_ENCRYPT) {
        mark_begin(ACTIVITY_ENCRYPTION);
        if (!gcm_decrypt(MESSAGE, terms.size, terms.secret, note.nonce, note.secret)) {
            warnx("the host altered a message from party %lu: its tag does not hold", peer);
            raise(SIGKILL);
        }
        mark_end();
    }
    state = HELD;
    return 0;
}

long comm_call(enum comm_call call, const unsigned long arguments[4]) {
    uint64_t peer = arguments[0];
    if (!post) {
        post = map_physical(NULL, GUEST_POST, PAGE);
        bell = map_physical(NULL, GUEST_POST_BELL, PAGE);
    }
    switch (call) {
    case COMM_PARTY: return (long)post->party;
    case COMM_LISTEN: return 0; /* the VMM has room for every peer's notes */
    case COMM_SIGNAL: return tell(peer, (struct note){0});
    case COMM_WAIT: return hear(peer, &(struct note){0});
    case COMM_CREATE: return state ? -EEXIST : create(arguments[0], arguments[1], arguments[3]);
    case COMM_INVITE: return invite(peer);
    case COMM_JOIN: return state ? -EEXIST : join(peer);
    case COMM_SEND: return send_message(peer);
    case COMM_PUBLISH: return publish();
    case COMM_RECEIVE: return receive(peer);
    default: return -ENOSYS;
    }
}
