/* The host's side of a comm/ workload: a buffer for each group, and the notes between guests. */
#include <sched.h>

#include "host/linux/vmm/vmm.h"

#include "common/settings.h"
#include "host/linux/guest/comm/post.h"
#include "teesim/comm.h"

#define MOST_UNREAD 8

static_assert(GUEST_GROUP_BUFFER + COMM_MOST_BYTES == GUEST_SHARED + GUEST_SHARED_SIZE);

struct link {
    u64 added, taken;
    struct note notes[MOST_UNREAD];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct party {
    struct post *post;
    struct link *links; /* to it, by sender */
    pthread_cond_t news;
    bool ended;
} parties[MAX_GUESTS];

void party_begin(struct guest *guest) {
    static u8 *buffer;
    u64 number = guest->id - 1, size = max(settings.comm.buffer, MEGAPAGE_SIZE);
    if (number % settings.comm.group == 0)
        buffer = new_memory(size);
    add_slot(guest, GUEST_GROUP_BUFFER, buffer, size);
    struct party *party = &parties[number];
    *party = (struct party){.post = (struct post *)add_memory(guest, GUEST_POST, PAGE_SIZE),
                            .links = calloc(settings.enclaves, sizeof(struct link)),
                            .news = PTHREAD_COND_INITIALIZER};
    require(party->links, "a party's notes");
    *party->post = (struct post){.party = number, .buffer_size = size};
}

/* KVM marks no switch, so a party that Linux preempted there would go on in another's name. */
void party_keep_hart(void) {
    errno = pthread_setschedparam(pthread_self(), SCHED_FIFO,
                                  &(struct sched_param){.sched_priority = 1});
    require(!errno, "a party's priority");
}

static long post_note(struct party *sender, struct party *receiver) {
    struct link *link = &receiver->links[sender - parties];
    while (link->added - link->taken == MOST_UNREAD && !receiver->ended)
        pthread_cond_wait(&sender->news, &lock);
    if (receiver->ended)
        return -EPIPE;
    link->notes[link->added++ % MOST_UNREAD] = sender->post->note;
    pthread_cond_signal(&receiver->news);
    return 0;
}

static long fetch_note(struct party *receiver, struct party *sender) {
    struct link *link = &receiver->links[sender - parties];
    while (link->added == link->taken && !sender->ended)
        pthread_cond_wait(&receiver->news, &lock);
    if (link->added == link->taken)
        return -EPIPE;
    if (link->added - link->taken == MOST_UNREAD)
        pthread_cond_signal(&sender->news);
    receiver->post->note = link->notes[link->taken++ % MOST_UNREAD];
    return 0;
}

static void run_errand(struct party *own, u64 errand) {
    u64 peer = own->post->peer;
    pthread_mutex_lock(&lock);
    own->post->error = peer >= settings.enclaves || own == &parties[peer] ? -EINVAL
                       : errand == ERRAND_POST ? post_note(own, &parties[peer])
                                               : fetch_note(own, &parties[peer]);
    pthread_mutex_unlock(&lock);
}

bool party_rings(const struct guest *guest, u64 address, u64 errand) {
    bool rings = address == GUEST_POST_BELL && settings.comm.group;
    if (rings)
        run_errand(&parties[guest->id - 1], errand);
    return rings;
}

void party_end(const struct guest *guest) {
    pthread_mutex_lock(&lock);
    parties[guest->id - 1].ended = true;
    for (u64 number = 0; number < settings.enclaves; number++)
        pthread_cond_signal(&parties[number].news);
    pthread_mutex_unlock(&lock);
}
