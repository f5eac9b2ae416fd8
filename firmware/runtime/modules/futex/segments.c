/* System V's shared memory. */
#include "runtime/modules/futex/ipc.h"

enum { SHM_HUGETLB = 04000, SHM_NORESERVE = 010000 };
enum { SHM_RDONLY = 010000, SHM_RND = 020000, SHM_REMAP = 040000, SHM_EXEC = 0100000 };
enum { SHM_DEST = 01000, SHM_LOCKED = 02000 }; /* in its mode */

struct segment {
    struct ipc_entry entry;
    struct object object; /* of which its id is a user, until it is removed */
    struct {
        struct ipc_permissions permissions;
        long size, attached, detached, changed;
        u32 creator, last_user;
        u64 attachments, unused[2];
    } state;
};

static struct ipc_table segments;

static void destroy(struct object *object) {
    struct segment *segment = CONTAINER_OF(object, struct segment, object);
    ipc_remove(&segments, &segment->entry);
    release(segment, sizeof *segment);
}

SYSTEM_CALL(194, shmget, u64 key, u64 size, u64 flags) {
    struct ipc_entry *found;
    TRY(ipc_look_up(&segments, key, flags, &found));
    if (found)
        return size > (u64)((struct segment *)found)->state.size ? -EINVAL : (long)found->by_id.key;
    if (!size || size > SPACE_END)
        return -EINVAL;
    if (flags & SHM_HUGETLB)
        return privileged();
    if (size > memory_left() && !(flags & SHM_NORESERVE))
        return -ENOMEM;
    struct segment *segment = allocate(sizeof *segment);
    segment->object =
        (struct object){.size = align_up(size, PAGE_SIZE), .users = 1, .destroy = destroy};
    segment->state.size = size;
    segment->state.changed = ipc_now();
    segment->state.creator = current->process->id;
    return ipc_add(&segments, &segment->entry, &segment->state.permissions, key, flags);
}

SYSTEM_CALL(196, shmat, u64 id, u64 address, u64 flags) {
    struct segment *segment = IPC_AT(&segments, id);
    u64 size = segment->object.size;
    address = flags & SHM_RND ? align_down(address, PAGE_SIZE) : address;
    if (address % PAGE_SIZE || !within(address, size, 0, SPACE_END) ||
        (flags & SHM_REMAP ? !address : address && !space_is_free(address, address + size)))
        return -EINVAL;
    address = address ?: space_find(size, PAGE_SIZE, 0);
    if (!address || current->space->size + size > limit_of(RLIMIT_AS))
        return -ENOMEM;
    space_map((struct area){.start = address,
                            .end = address + size,
                            .protection = PROT_READ | (flags & SHM_RDONLY ? 0 : PROT_WRITE) |
                                          (flags & SHM_EXEC ? PROT_EXEC : 0),
                            .object = &segment->object,
                            .shared = true,
                            .never_writable = flags & SHM_RDONLY});
    segment->state.attached = ipc_now();
    segment->state.last_user = current->process->id;
    return address;
}

/* It may have been cut into several areas since it was attached. */
static const struct area *part_attached_at(u64 address, const struct object *object) {
    each_area_in(area, address, object ? address + object->size : SPACE_END) {
        if (area->object && area->object->destroy == destroy &&
            area->start - area->offset == address)
            return area;
    }
    return NULL;
}

SYSTEM_CALL(197, shmdt, u64 address) {
    const struct area *area = part_attached_at(address, NULL);
    if (!area)
        return -EINVAL;
    struct segment *segment = CONTAINER_OF(object_hold(area->object), struct segment, object);
    segment->state.detached = ipc_now();
    segment->state.last_user = current->process->id;
    for (; area; area = part_attached_at(address, &segment->object))
        space_unmap(area->start, area->end);
    object_drop(&segment->object);
    return 0;
}

static long tell_usage(u64 address) {
    u64 usage[6] = {segments.ids.count};
    each_member(struct segment, segment, &segments.ids, entry.by_id) {
        usage[1] += segment->object.size / PAGE_SIZE;
        usage[2] += segment->object.pages.resident / PAGE_SIZE;
    }
    return ipc_tell(&segments, address, usage, sizeof usage);
}

SYSTEM_CALL(195, shmctl, u64 id, u64 command, u64 address) {
    enum { SHM_LOCK = 11, SHM_UNLOCK, SHM_STAT, SHM_INFO, SHM_STAT_ANY };
    static const u64 limits[9] = {SPACE_END, 1, MOST_IPC_OBJECTS, MOST_IPC_OBJECTS,
                                  SPACE_END / PAGE_SIZE};
    if ((u32)command == IPC_INFO)
        return ipc_tell(&segments, address, limits, sizeof limits);
    if ((u32)command == SHM_INFO)
        return tell_usage(address);
    if ((u32)command == SHM_STAT || (u32)command == SHM_STAT_ANY)
        return sys_shmctl(id, IPC_STAT, address) ?: (int)id;
    struct segment *segment = IPC_AT(&segments, id);
    struct ipc_permissions *permissions = &segment->state.permissions;
    switch ((u32)command) {
    case IPC_STAT:
        segment->state.attachments = segment->object.mappings.count;
        return copy_out(address, &segment->state, sizeof segment->state);
    case IPC_SET: segment->state.changed = ipc_now(); return ipc_set(permissions, address);
    case SHM_LOCK: permissions->mode |= SHM_LOCKED; return 0;
    case SHM_UNLOCK: permissions->mode &= ~SHM_LOCKED; return 0;
    case IPC_RMID:
        if (permissions->mode & SHM_DEST)
            return 0;
        permissions->mode |= SHM_DEST;
        permissions->key = 0;
        tree_remove(&segments.keys, &segment->entry.by_key);
        object_drop(&segment->object);
        return 0;
    default: return -EINVAL;
    }
}
