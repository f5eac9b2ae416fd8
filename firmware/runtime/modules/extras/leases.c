/* Leases: an open file's owner hears before another opens the file, and may make it wait. */
#include "runtime/modules/extras/extras.h"
#include "runtime/modules/extras/owners.h"
#include "runtime/modules/vfs/inodes.h"

#define BREAK_SECONDS 45 /* Linux's default lease-break-time */

/* In the order of what they allow. The program's numbers are F_RDLCK, F_WRLCK and F_UNLCK. */
enum lease_type { NO_LEASE, READ_LEASE, WRITE_LEASE };

struct lease {
    struct node node; /* by inode */
    struct file *file;
    enum lease_type type, target; /* the target is less while the lease is being broken */
    struct timer timer;
};

static struct tree leases;

#define each_lease(name, inode) each_member_at(struct lease, name, &leases, node, (u64)(inode))

static void change(struct lease *lease, enum lease_type type) {
    struct inode *inode = inode_of(lease->file->inode);
    bool is_met = type <= lease->target || lease->target == lease->type;
    lease->type = type;
    if (is_met) {
        lease->target = type;
        timer_set(&lease->timer, NEVER);
    }
    wake((u64)&inode->opens);
    if (type != NO_LEASE)
        return;
    lease->file->owner.id = lease->file->owner.signal = 0;
    tree_remove(&leases, &lease->node);
    release(lease, sizeof *lease);
    inode->has_leases = tree_at(&leases, (u64)inode);
}

static void expire(struct timer *timer) {
    struct lease *lease = CONTAINER_OF(timer, struct lease, timer);
    change(lease, lease->target);
}

static long break_leases(struct inode *inode, bool for_writing, bool waits) {
    enum lease_type allowed = for_writing ? NO_LEASE : READ_LEASE;
    bool is_held_up = false;
    each_lease(lease, inode) {
        is_held_up |= lease->type > allowed;
        if (lease->target <= allowed)
            continue;
        lease->target = allowed;
        timer_set(&lease->timer, ticks_now() + BREAK_SECONDS * launch.timer_frequency);
        signal_message(lease->file);
    }
    return !is_held_up ? 0 : waits ? thread_block((u64)&inode->opens) : -EAGAIN;
}

static long take(struct file *file, struct lease *own, enum lease_type type) {
    struct inode *inode = inode_of(file->inode);
    if (type == READ_LEASE ? has_writers(inode) : inode->opens > file->is_counted)
        return -EAGAIN;
    each_lease(other, inode) {
        if (other != own && (type == WRITE_LEASE || other->target == NO_LEASE))
            return -EAGAIN;
    }
    if (!own) {
        own = allocate(sizeof *own);
        *own = (struct lease){.file = file, .timer.fire = expire};
        tree_insert(&leases, &own->node, (u64)inode);
        inode->has_leases = true;
    }
    change(own, type);
    claim_signals(file);
    return 0;
}

static long control_lease(struct file *file, u32 command, u32 type) {
    struct lease *own = NULL;
    each_lease(lease, file->inode) own = lease->file == file ? lease : own;
    if (command == F_GETLEASE)
        return own && own->target ? (long)own->target - READ_LEASE : F_UNLCK;
    if (file->kind != &regular_kind || type > F_UNLCK)
        return -EINVAL;
    if (type != F_UNLCK)
        return take(file, own, READ_LEASE + type);
    if (own)
        change(own, NO_LEASE);
    return own ? 0 : -EAGAIN;
}

void start_leases(void) {
    extra_hooks.control_lease = control_lease;
    extra_hooks.break_leases = break_leases;
}
