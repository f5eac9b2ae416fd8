#include "runtime/modules/extras/keys.h"

#include "runtime/modules/hash.h"

#define DEEPEST 6 /* keyrings within a keyring, as in Linux */

struct tree keys;

static u64 size_for(const char *description) {
    return sizeof(struct key) + strlen(description) + 1;
}

struct key *key_new(enum key_type type, const char *description, u32 permissions) {
    static u32 serials = 2;
    struct key *key = allocate(size_for(description));
    *key = (struct key){.type = type, .permissions = permissions, .expiry = NEVER};
    memcpy(key->description, description, strlen(description) + 1);
    tree_insert(&keys, &key->by_serial, ++serials);
    return key;
}

struct key *key_hold(struct key *key) {
    if (key)
        key->users++;
    return key;
}

void key_unlink(struct key *keyring, struct key_link *link) {
    tree_remove(&keyring->links, &link->node);
    key_drop(link->key);
    release(link, sizeof *link);
}

void key_clear(struct key *keyring) {
    each_member(struct key_link, link, &keyring->links, node) key_unlink(keyring, link);
}

/* Without recursion, since a chain of keyrings may be longer than the stack. */
void key_drop(struct key *key) {
    static struct tree unused;
    if (!key || --key->users)
        return;
    tree_remove(&keys, &key->by_serial);
    tree_insert(&unused, &key->by_serial, 0);
    if (unused.count > 1)
        return;
    while ((key = MEMBER_AT(tree_first(&unused), struct key, by_serial))) {
        key_clear(key);
        tree_remove(&unused, &key->by_serial);
        release(key->payload, key->size);
        release(key, size_for(key->description));
    }
}

static u64 index_of(enum key_type type, const char *description) {
    return type == KEY_RING ? 0 : hash_of(description, strlen(description)) | 1;
}

struct key_link *link_in(const struct key *keyring, enum key_type type, const char *description) {
    each_member_at(struct key_link, link, &keyring->links, node, index_of(type, description)) {
        if (link->key->type == type && !link->key->is_invalid &&
            strlen(link->key->description) == strlen(description) &&
            memcmp(link->key->description, description, strlen(description)) == 0)
            return link;
    }
    return NULL;
}

#define each_keyring_in(link, keyring)                                                             \
    each_member_at(struct key_link, link, &(keyring)->links, node, 0)

static long check_cycle(const struct key *outer, const struct key *inner, unsigned depth) {
    if (outer == inner || depth > DEEPEST)
        return outer == inner ? -EDEADLK : -ELOOP;
    each_keyring_in(link, inner) TRY(check_cycle(outer, link->key, depth + 1));
    return 0;
}

long key_link(struct key *keyring, struct key *key) {
    if (keyring->type != KEY_RING || keyring->is_restricted)
        return keyring->type != KEY_RING ? -ENOTDIR : -EPERM;
    TRY(check_cycle(keyring, key, 0));
    u64 index = index_of(key->type, key->description);
    each_member_at(struct key_link, old, &keyring->links, node, index) {
        if (old->key->is_invalid) /* or a name that is used again and again would pile up */
            key_unlink(keyring, old);
    }
    struct key_link *namesake = link_in(keyring, key->type, key->description),
                    *link = allocate(sizeof *link);
    link->key = key_hold(key);
    tree_insert(&keyring->links, &link->node, index);
    if (namesake)
        key_unlink(keyring, namesake);
    return 0;
}

long key_check(struct key_use use, enum key_right right) {
    u32 rights =
        (use.key->permissions >> 16 & 0xff) | (use.possessed ? use.key->permissions >> 24 : 0);
    return use.key->is_invalid              ? -ENOKEY
           : use.key->is_revoked            ? -EKEYREVOKED
           : use.key->expiry <= ticks_now() ? -EKEYEXPIRED
           : right & ~rights                ? -EACCES
                                            : 0;
}

/* For `wanted` itself, whatever its state, or else for any valid key of that name. */
struct search {
    enum key_type type;
    const char *description;
    const struct key *wanted;
    long error;
};

static struct key *search_in(struct key_use keyring, struct search *search, unsigned depth) {
    if (!keyring.key || depth > DEEPEST || key_check(keyring, KEY_SEARCH))
        return NULL;
    const struct key_link *found = link_in(keyring.key, search->type, search->description);
    if (found && (!search->wanted || found->key == search->wanted)) {
        search->error = key_check((struct key_use){found->key, keyring.possessed}, KEY_SEARCH);
        if (search->wanted ? search->error != -EACCES : !search->error)
            return found->key;
    }
    each_keyring_in(link, keyring.key) {
        struct key *key =
            search_in((struct key_use){link->key, keyring.possessed}, search, depth + 1);
        if (key)
            return key;
    }
    return NULL;
}

/* The user's own, and the one that stands in for a session's. */
static struct key *user_keyring(bool for_sessions) {
    static struct key *both[2];
    if (!both[0]) {
        both[0] = key_hold(key_new(KEY_RING, "_uid.0", 0x1f3f0000));
        both[1] = key_hold(key_new(KEY_RING, "_uid_ses.0", 0x1f3f0000));
        key_link(both[1], both[0]);
    }
    return both[for_sessions];
}

static struct key *search_own(struct search *search) {
    for (unsigned which = OF_THREAD; which <= OF_SESSION; which++) {
        struct key *keyring = current->keyrings[which]
                                  ?: which == OF_SESSION ? user_keyring(true)
                                                         : NULL;
        struct key *key = keyring == search->wanted
                              ? keyring
                              : search_in((struct key_use){keyring, true}, search, 0);
        if (key)
            return key;
    }
    return NULL;
}

long key_search(struct key_use *found, struct key_use keyring, enum key_type type,
                const char *description) {
    struct search search = {type, description, NULL, -ENOKEY};
    *found = keyring.key ? (struct key_use){search_in(keyring, &search, 0), keyring.possessed}
                         : (struct key_use){search_own(&search), true};
    return found->key ? 0 : search.error;
}

void set_keyring(struct thread *thread, unsigned which, struct key *keyring) {
    key_hold(keyring);
    key_drop(thread->keyrings[which]);
    thread->keyrings[which] = keyring;
}

static struct key *new_own_keyring(unsigned which) {
    static const char names[][5] = {"_tid", "_pid", "_ses"};
    return key_new(KEY_RING, names[which],
                   USUAL_PERMISSIONS | (which == OF_SESSION ? KEY_READ << 16 : 0));
}

long key_find(struct key_use *use, int serial, bool makes) {
    enum { USER_KEYRING = -4, USER_SESSION_KEYRING = -5, GROUP_KEYRING = -6, LAST_SPECIAL = -8 };
    if (serial > 0) {
        struct key *key = MEMBER_AT(tree_at(&keys, serial), struct key, by_serial);
        *use = (struct key_use){
            key, key && search_own(&(struct search){key->type, key->description, key, 0})};
    } else if (serial < 0 && serial > USER_KEYRING) {
        unsigned which = -serial - 1;
        bool has_none = !current->keyrings[which] || current->keyrings[which] == user_keyring(true);
        if (has_none && (makes || which == OF_SESSION))
            set_keyring(current, which, makes ? new_own_keyring(which) : user_keyring(true));
        *use = (struct key_use){current->keyrings[which], true};
    } else if (serial == USER_KEYRING || serial == USER_SESSION_KEYRING) {
        *use = (struct key_use){user_keyring(serial == USER_SESSION_KEYRING), true};
    } else {
        return serial < GROUP_KEYRING && serial >= LAST_SPECIAL ? -ENOKEY : -EINVAL;
    }
    return use->key && !use->key->is_invalid ? 0 : -ENOKEY;
}

void inherit_keyrings(struct thread *child, bool is_thread) {
    if (is_thread && current->keyrings[OF_THREAD])
        set_keyring(child, OF_THREAD, new_own_keyring(OF_THREAD));
    set_keyring(child, OF_PROCESS, is_thread ? current->keyrings[OF_PROCESS] : NULL);
    set_keyring(child, OF_SESSION, current->keyrings[OF_SESSION]);
    child->request_keyring = current->request_keyring;
}

void drop_keyrings(bool session_too) {
    for (unsigned which = OF_THREAD; which < OF_SESSION + (unsigned)session_too; which++)
        set_keyring(current, which, NULL);
}
