/* What System V's segments, semaphores and message queues have in common. */
#pragma once

#include "runtime/loading/modules.h"
#include "runtime/threads/threads.h"

enum { IPC_CREAT = 01000, IPC_EXCL = 02000, IPC_NOWAIT = 04000 };
enum { IPC_RMID, IPC_SET, IPC_STAT, IPC_INFO };

#define MOST_IPC_OBJECTS 32000 /* of each kind */

/* Each kind's state, as IPC_STAT gives it, begins with this. */
struct ipc_permissions {
    u32 key, user, group, creator[2], mode;
    u64 unused[3];
};

struct ipc_entry {
    struct node by_id, by_key;
};

struct ipc_table {
    struct tree ids, keys;
    u32 made;
};

/* Gives 0 with the key's entry, or with NULL if one is to be made; or else a negated errno. */
long ipc_look_up(struct ipc_table *table, u32 key, u32 flags, struct ipc_entry **found);
long ipc_add(struct ipc_table *table, struct ipc_entry *entry, struct ipc_permissions *permissions,
             u32 key, u32 flags); /* gives its id */
void ipc_remove(struct ipc_table *table, struct ipc_entry *entry);
long ipc_set(struct ipc_permissions *permissions, u64 address);
/* For a listing: writes `info`, and gives the highest index. An entry's index is its id. */
long ipc_tell(const struct ipc_table *table, u64 address, const void *info, u64 size);
long ipc_now(void); /* in seconds */

/* Each kind's struct begins with its entry. */
#define IPC_AT(table, id)                                                                          \
    ({                                                                                             \
        void *entry = tree_at(&(table)->ids, (u32)(id));                                           \
        if (!entry)                                                                                \
            return current->retrying ? -EIDRM : -EINVAL;                                           \
        entry;                                                                                     \
    })

void undo_semaphores(const struct process *process);
