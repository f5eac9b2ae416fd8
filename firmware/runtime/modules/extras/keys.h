/* Keys and keyrings, as keyrings(7) describes them. All belong to the one user. */
#pragma once

#include "runtime/modules/extras/extras.h"

enum { ENOKEY = 126, EKEYEXPIRED, EKEYREVOKED, EDQUOT = 122, ENFILE = 23 };
enum key_type { KEY_RING, KEY_USER, KEY_LOGON, KEY_TYPES };
/* A key's permissions have a byte of these for its possessor, and below that one for its user. */
enum key_right {
    KEY_NO_RIGHT = 0,
    KEY_VIEW = 1,
    KEY_READ = 2,
    KEY_WRITE = 4,
    KEY_SEARCH = 8,
    KEY_LINK = 0x10,
    KEY_SET = 0x20
};
enum { OF_THREAD, OF_PROCESS, OF_SESSION }; /* a thread's keyrings */

#define USUAL_PERMISSIONS 0x3f010000

struct key {
    struct node by_serial;
    enum key_type type;
    u32 users, permissions;
    u64 expiry;
    bool is_revoked, is_invalid, is_restricted;
    struct tree links; /* a keyring's: to keyrings under 0, and to other keys under a hash */
    u8 *payload;
    u64 size;
    char description[];
};

struct key_link {
    struct node node;
    struct key *key;
};

/* A key, and whether the current thread possesses it. */
struct key_use {
    struct key *key;
    bool possessed;
};

extern struct tree keys; /* by serial */

struct key *key_new(enum key_type type, const char *description, u32 permissions); /* unused yet */
struct key *key_hold(struct key *key); /* both take NULL */
void key_drop(struct key *key);
void set_keyring(struct thread *thread, unsigned which, struct key *keyring);
struct key_link *link_in(const struct key *keyring, enum key_type type, const char *description);
void key_unlink(struct key *keyring, struct key_link *link);
void key_clear(struct key *keyring);

/* These give 0 or a negated errno. */
long key_link(struct key *keyring, struct key *key);      /* in place of its namesake */
long key_check(struct key_use use, enum key_right right); /* that it is valid, too */
/* By its serial, or by the negative number of a special keyring, which it may have to make. */
long key_find(struct key_use *use, int serial, bool makes);
/* In that keyring and those within, or with none, in the thread's own. */
long key_search(struct key_use *found, struct key_use keyring, enum key_type type,
                const char *description);
