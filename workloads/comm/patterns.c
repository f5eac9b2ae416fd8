// One party of a pattern of communication. Parties form groups, whose first creates the message.
// After the rounds that warm up, all wait for party 0; the one round that follows is measured.
#include "../common/driver.h"

#include "teesim/comm.h"
#include "teesim/marks.h"

#define USAGE "patterns PATTERN MECHANISM SIZE GROUP_SIZE PARTIES WARM_UP_ROUNDS"
#define STEP 0x9e3779b97f4a7c15

enum pattern { ONE_WAY, CLIENT_SERVER, PROXY, BROADCAST };

static enum pattern pattern;
static size_t size, group_size, parties, self, first, role, round_number;

static void check(long result, const char *what) {
    if (result < 0) {
        fprintf(stderr, "party %zu cannot %s: %s\n", self, what, strerror((int)-result));
        exit(1);
    }
}
#define call(name, ...) check(comm(COMM_##name, __VA_ARGS__), #name)

// Each word differs with its place, the round and the party that wrote it.
static uint64_t first_word(size_t writer) { return (writer << 32 | (round_number + 1)) * STEP; }

static void write_message(void) {
    mark_begin(ACTIVITY_USE);
    uint64_t *word = (uint64_t *)COMM_MESSAGE, value = first_word(self);
    for (const uint64_t *end = word + size / 8; word < end; value += STEP)
        *word++ = value;
    memcpy(word, &value, size % 8);
    mark_end();
}

static void receive_from(size_t writer) {
    call(RECEIVE, writer);
    mark_begin(ACTIVITY_USE);
    const uint64_t *word = (const uint64_t *)COMM_MESSAGE;
    uint64_t value = first_word(writer), differences = 0;
    for (const uint64_t *end = word + size / 8; word < end; value += STEP)
        differences |= *word++ ^ value;
    require(!differences && memcmp(word, &value, size % 8) == 0, "a message arrived changed");
    mark_end();
}

static bool ends_round(void) {
    return pattern == BROADCAST ? role > 0
                                : role == (pattern == CLIENT_SERVER ? 0 : group_size - 1);
}

static void play_round(void) {
    if (role > 0)
        receive_from(pattern == BROADCAST ? first : self - 1);
    if (role > 0 && ends_round())
        return;
    write_message();
    if (pattern == BROADCAST)
        call(PUBLISH, 0);
    else
        call(SEND, first + (role + 1) % group_size);
    if (ends_round())
        receive_from(self + 1);
}

static void gather_group(void) {
    if (role > 0)
        call(SIGNAL, first);
    for (size_t member = 1; role == 0 && member < group_size; member++)
        call(WAIT, first + member);
}

// Gives the message back to the group's first party.
static void rewind_round(void) {
    if (pattern == BROADCAST) {
        gather_group();
        if (role == 0)
            call(SEND, self);
    } else if (pattern != CLIENT_SERVER && role == group_size - 1) {
        call(SEND, first);
    } else if (pattern != CLIENT_SERVER && role == 0) {
        call(RECEIVE, first + group_size - 1);
    }
}

// A group's first party returns once every party has come here. The others do not wait.
static void gather_all(void) {
    gather_group();
    if (role == 0 && self > 0) {
        call(SIGNAL, 0);
        call(WAIT, 0);
    }
    for (size_t leader = group_size; self == 0 && leader < parties; leader += group_size)
        call(WAIT, leader);
    for (size_t leader = group_size; self == 0 && leader < parties; leader += group_size)
        call(SIGNAL, leader);
}

static void connect_all(enum comm_mechanism mechanism) {
    size_t copied = mechanism == COMM_COPY || mechanism == COMM_COPY_ENCRYPT ? size : 0;
    for (size_t leader = group_size; self == 0 && leader < parties; leader += group_size)
        call(LISTEN, leader, 0);
    if (role == 0 && self > 0)
        call(LISTEN, 0, 0);
    if (role > 0) {
        call(LISTEN, first, pattern == PROXY && role == 2 ? 0 : copied);
        if (pattern == PROXY && role == 2)
            call(LISTEN, self - 1, copied);
        call(JOIN, first);
        return;
    }
    for (size_t member = 1; member < group_size; member++)
        call(LISTEN, first + member, pattern != BROADCAST && member == group_size - 1 ? copied : 0);
    call(CREATE, mechanism, size, first / group_size + 1, pattern == BROADCAST);
    for (size_t member = 1; member < group_size; member++)
        call(INVITE, first + member);
}

static int index_of(const char *word, const char *const words[4]) {
    for (int index = 0; index < 4; index++)
        if (strcmp(word, words[index]) == 0)
            return index;
    exit_with_usage(USAGE);
}

int main(int count, char **words) {
    if (count != 7)
        exit_with_usage(USAGE);
    pattern =
        index_of(words[1], (const char *[]){"one-way", "client-server", "proxy", "broadcast"});
    int mechanism = index_of(words[2], (const char *[]){"copy", "copy-encrypt", "remap", "shared"});
    size = number(words[3], USAGE);
    group_size = number(words[4], USAGE);
    parties = number(words[5], USAGE);
    size_t warm_up = number(words[6], USAGE);
    if (group_size < 2)
        exit_with_usage(USAGE);
    self = comm(COMM_PARTY, 0);
    role = self % group_size;
    first = self - role;

    connect_all(mechanism);
    gather_group();
    for (; round_number < warm_up; round_number++) {
        play_round();
        rewind_round();
    }
    gather_all();
    if (role == 0)
        mark_region_begin();
    play_round();
    if (ends_round())
        mark_region_end();

    // Nobody ends sooner, or its destruction would fall in the measured round.
    gather_all();
    for (size_t member = 1; role == 0 && member < group_size; member++)
        call(SIGNAL, first + member);
    if (role > 0)
        call(WAIT, first);
    if (self == 0)
        printf("%zu parties verified every one of %zu bytes\n", parties, size);
    return 0;
}
