/* add_key(), request_key() and keyctl(). No helper program makes keys on request. */
#include "runtime/loading/launch.h"
#include "runtime/modules/extras/keys.h"

#define LONGEST_DESCRIPTION 4096
#define LARGEST_PAYLOAD 32767

static const char type_names[KEY_TYPES][8] = {"keyring", "user", "logon"};

static long check_text(u64 address, u64 most) {
    long size = string_length(address, most);
    return size == -ENAMETOOLONG ? -EINVAL : size;
}

/* `unknown` is what to give for a type that Linux could have. */
static long read_type(u64 address, long unknown) {
    u64 size = TRY(check_text(address, 32));
    if (!size || *(const char *)address == '.')
        return size ? -EPERM : -EINVAL;
    for (unsigned type = 0; type < KEY_TYPES; type++)
        if (size == strlen(type_names[type]) &&
            starts_with((const char *)address, type_names[type]))
            return type;
    return unknown;
}

/* As under Linux, a call that changes a special keyring makes it. */
static long find(struct key_use *use, int serial, enum key_right right) {
    return key_find(use, serial, right & (KEY_WRITE | KEY_LINK | KEY_SET))
               ?: key_check(*use, right);
}

#define KEY(serial, right)                                                                         \
    ({                                                                                             \
        struct key_use used;                                                                       \
        TRY(find(&used, serial, right));                                                           \
        used.key;                                                                                  \
    })

static long serial_of(const struct key *key) { return key->by_serial.key; }

static long update(struct key *key, u64 address, u64 size) {
    if (key->type == KEY_RING || size - 1 >= LARGEST_PAYLOAD)
        return key->type == KEY_RING ? -EOPNOTSUPP : -EINVAL;
    if (!space_touch(address, size, PROT_READ))
        return -EFAULT;
    u8 *payload = try_allocate(size);
    if (!payload)
        return -EDQUOT;
    release(key->payload, key->size);
    key->payload = memcpy(payload, (const void *)address, key->size = size);
    key->expiry = NEVER;
    return 0;
}

static bool has_service(const char *description) {
    const char *end = description;
    while (*end && *end != ':')
        end++;
    return *end && end > description;
}

SYSTEM_CALL(217, add_key, u64 type_name, u64 address, u64 payload, u64 size, u64 serial) {
    const char *description = (const char *)address;
    struct key_use keyring;
    enum key_type type = TRY(read_type(type_name, KEY_TYPES));
    TRY(address ? check_text(address, LONGEST_DESCRIPTION) : 0);
    TRY(find(&keyring, serial, KEY_WRITE) ?: type == KEY_TYPES ? refuse(ENODEV) : 0);
    if (!address || !*description || (type == KEY_RING && size) ||
        (type == KEY_LOGON && !has_service(description)))
        return -EINVAL;
    if (!memory_left() || (type == KEY_RING && *description == '.'))
        return memory_left() ? -EPERM : -EDQUOT;
    const struct key_link *old = type == KEY_RING ? NULL : link_in(keyring.key, type, description);
    if (old && !old->key->is_revoked) {
        long error = key_check((struct key_use){old->key, keyring.possessed}, KEY_WRITE);
        return error == -EACCES ? error : update(old->key, payload, size) ?: serial_of(old->key);
    }
    struct key *key = key_hold(
        key_new(type, description, USUAL_PERMISSIONS & ~(type == KEY_LOGON ? KEY_READ << 24 : 0)));
    long result = (type == KEY_RING ? 0 : update(key, payload, size)) ?: key_link(keyring.key, key) ?: serial_of(key);
    key_drop(key);
    return result;
}

static long search(struct key_use keyring, u64 type_name, u64 description, int destination) {
    struct key_use found;
    enum key_type type = TRY(read_type(type_name, -ENOKEY));
    TRY(check_text(description, LONGEST_DESCRIPTION));
    struct key *into = destination ? KEY(destination, KEY_WRITE) : NULL;
    TRY(key_search(&found, keyring, type, (const char *)description));
    return (into ? key_check(found, KEY_LINK) ?: key_link(into, found.key) : 0)
               ?: serial_of(found.key);
}

SYSTEM_CALL(218, request_key, u64 type, u64 description, u64, u64 destination) {
    return search((struct key_use){}, type, description, destination);
}

static long join_session(u64 address) {
    const char *name = address ? (const char *)address : "_ses";
    struct key *joined = NULL;
    TRY(address ? check_text(address, LONGEST_DESCRIPTION) : 0);
    if (!*name || *name == '.')
        return *name ? -EPERM : -EINVAL;
    each_member(struct key, key, &keys, by_serial) {
        if (address && key->type == KEY_RING && strlen(key->description) == strlen(name) &&
            starts_with(key->description, name) &&
            !key_check((struct key_use){key, false}, KEY_SEARCH))
            joined = joined ?: key;
    }
    if (joined && joined == current->keyrings[OF_SESSION])
        return 0;
    set_keyring(current, OF_SESSION,
                joined
                    ?: key_new(KEY_RING, name,
                               USUAL_PERMISSIONS | (KEY_READ | (address ? KEY_LINK : 0)) << 16));
    return serial_of(current->keyrings[OF_SESSION]);
}

/* Gives the size that it takes, and copies nothing unless that fits. */
static long give(struct vector room, const void *bytes, u64 size) {
    return (room.size >= size ? copy_out_if_asked(room.buffer, bytes, size) : 0) ?: (long)size;
}

static long describe(const struct key *key, struct vector room) {
    char head[32];
    u64 size = strlen(type_names[key->type]), rest = strlen(key->description) + 1;
    memcpy(memcpy(head, type_names[key->type], size) + size, ";0;0;", 6);
    size += 5;
    for (int shift = 28; shift >= 0; shift -= 4)
        head[size++] = "0123456789abcdef"[key->permissions >> shift & 15];
    head[size++] = ';';
    if (room.buffer && (u32)room.size >= size + rest)
        TRY(copy_out(room.buffer, head, size)
                ?: copy_out(room.buffer + size, key->description, rest));
    return size + rest;
}

/* Its possessor may read what it can find. */
static long read_key(int serial, struct vector room) {
    struct key_use use;
    TRY(key_find(&use, serial, false) ? -ENOKEY
                                      : key_check(use, use.possessed ? KEY_NO_RIGHT : KEY_READ));
    if (use.key->type != KEY_RING)
        return use.key->type == KEY_LOGON ? -EOPNOTSUPP
                                          : give(room, use.key->payload, use.key->size);
    u64 size = 0;
    each_member(struct key_link, link, &use.key->links, node) {
        if (link->key->is_invalid)
            continue;
        if (room.buffer && size + sizeof(int) <= room.size)
            TRY(copy_out(room.buffer + size, &(int){serial_of(link->key)}, sizeof(int)));
        size += sizeof(int);
    }
    return size;
}

static long find_link(struct key_link **link, const struct key *keyring, const struct key *key) {
    *link = link_in(keyring, key->type, key->description);
    return keyring->type != KEY_RING ? -ENOTDIR : *link && (*link)->key == key ? 0 : -ENOENT;
}

static long unlink_key(int serial, struct key *keyring) {
    struct key_use use;
    struct key_link *link;
    TRY(key_find(&use, serial, false));
    TRY(find_link(&link, keyring, use.key));
    key_unlink(keyring, link);
    return 0;
}

static long move(struct key *key, struct key *from, struct key *to, u32 flags) {
    enum { EXCLUSIVE = 1 };
    struct key_link *link;
    if (flags > EXCLUSIVE || from == to)
        return flags > EXCLUSIVE ? -EINVAL : 0;
    TRY(find_link(&link, from, key)
            ?: flags && link_in(to, key->type, key->description) ? -EEXIST
                                                                 : 0);
    key_hold(from); /* which may be the namesake that the key replaces */
    long error = key_link(to, key);
    if (!error)
        key_unlink(from, link);
    key_drop(from);
    return error;
}

static long revoke(int serial) {
    struct key_use use;
    TRY(key_find(&use, serial, false) ?: key_check(use, KEY_WRITE) ? key_check(use, KEY_SET) : 0);
    use.key->is_revoked = true;
    key_clear(use.key);
    return 0;
}

static long give_session_to_parent(void) {
    struct key *session = KEY(-1 - OF_SESSION, KEY_LINK);
    const struct process *parent = current->process->parent;
    if (!parent || parent->threads.count != 1)
        return -EPERM;
    set_keyring(first_thread(parent), OF_SESSION, session);
    return 0;
}

static long set_request_keyring(int which) {
    enum { NO_CHANGE = -1, THREAD = 1, PROCESS, GROUP = 6, REQUESTOR };
    long before = current->request_keyring;
    if (which < NO_CHANGE || which == GROUP || which > REQUESTOR)
        return -EINVAL;
    if (which == THREAD || which == PROCESS)
        key_find(&(struct key_use){}, -which, true);
    current->request_keyring = which == NO_CHANGE ? before : which;
    return before;
}

/* With no type, it takes no more links. No type here has any other restriction. */
static long restrict_keyring(struct key *keyring, u64 type, u64 restriction) {
    if (!type != !restriction || keyring->type != KEY_RING)
        return !type != !restriction ? -EINVAL : -ENOTDIR;
    if (type) {
        TRY(read_type(type, -ENOKEY));
        return -ENOENT;
    }
    if (keyring->is_restricted)
        return -EEXIST;
    keyring->is_restricted = true;
    return 0;
}

enum operation {
    GET_KEYRING_ID,
    JOIN_SESSION_KEYRING,
    UPDATE,
    REVOKE,
    CHOWN,
    SETPERM,
    DESCRIBE,
    CLEAR,
    LINK,
    UNLINK,
    SEARCH,
    READ,
    INSTANTIATE,
    NEGATE,
    SET_REQKEY_KEYRING,
    SET_TIMEOUT,
    ASSUME_AUTHORITY,
    GET_SECURITY,
    SESSION_TO_PARENT,
    REJECT,
    INSTANTIATE_IOV,
    INVALIDATE,
    RESTRICT_KEYRING = 29,
    MOVE,
    CAPABILITIES,
};

SYSTEM_CALL(219, keyctl, u64 operation, u64 serial, u64 second, u64 third, u64 fourth) {
    enum { CAN_TELL = 1, CAN_INVALIDATE = 0x20, CAN_RESTRICT = 0x40, CAN_MOVE = 0x80 };
    struct key_use use;
    struct key *key;
    switch ((u32)operation) {
    case GET_KEYRING_ID:
        return key_find(&use, serial, (u32)second) ?: key_check(use, KEY_SEARCH) ?: serial_of(use.key);
    case JOIN_SESSION_KEYRING: return join_session(serial);
    case UPDATE: return third > PAGE_SIZE ? -EINVAL : update(KEY(serial, KEY_WRITE), second, third);
    case REVOKE: return revoke(serial);
    case CHOWN:
        KEY(serial, KEY_SET);
        return (u32)second + 1 > 1 || (u32)third + 1 > 1 ? refuse(EACCES) : 0;
    case SETPERM:
        TRY((u32)second & ~0x3f3f3f3f ? -EINVAL : 0);
        KEY(serial, KEY_SET)->permissions = second;
        return 0;
    case DESCRIBE: return describe(KEY(serial, KEY_VIEW), (struct vector){second, third});
    case CLEAR:
        key = KEY(serial, KEY_WRITE);
        key_clear(key);
        return key->type == KEY_RING ? 0 : -ENOTDIR;
    case LINK: key = KEY(second, KEY_WRITE); return key_link(key, KEY(serial, KEY_LINK));
    case UNLINK: return unlink_key(serial, KEY(second, KEY_WRITE));
    case SEARCH:
        return find(&use, serial, KEY_SEARCH)
                   ?: use.key->type == KEY_RING ? search(use, second, third, fourth)
                                                : -ENOTDIR;
    case READ: return read_key(serial, (struct vector){second, third});
    case SET_REQKEY_KEYRING: return set_request_keyring(serial);
    case SET_TIMEOUT:
        KEY(serial, KEY_SET)->expiry =
            (u32)second ? ticks_now() + (u32)second * launch.timer_frequency : NEVER;
        return 0;
    case GET_SECURITY: KEY(serial, KEY_VIEW); return give((struct vector){second, third}, "", 1);
    case SESSION_TO_PARENT: return give_session_to_parent();
    case INVALIDATE:
        key = KEY(serial, KEY_SEARCH);
        key->is_invalid = true;
        key_clear(key);
        return 0;
    case RESTRICT_KEYRING: return restrict_keyring(KEY(serial, KEY_SET), second, third);
    case MOVE:
        return move(KEY(serial, KEY_LINK), KEY(second, KEY_WRITE), KEY(third, KEY_WRITE), fourth);
    case CAPABILITIES:
        return copy_out(serial, (u8[2]){CAN_TELL | CAN_INVALIDATE | CAN_RESTRICT | CAN_MOVE},
                        min(second, 2))
                   ?: 2;
    /* These are for the helper, while it makes a key. */
    case ASSUME_AUTHORITY: return (int)serial < 0 ? -EINVAL : (int)serial ? -ENOKEY : 0;
    case INSTANTIATE ... NEGATE:
    case REJECT ... INSTANTIATE_IOV: return -EPERM;
    default: return refuse(EOPNOTSUPP);
    }
}
