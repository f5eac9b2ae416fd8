#include "runtime/modules/futex/ipc.h"

long ipc_look_up(struct ipc_table *table, u32 key, u32 flags, struct ipc_entry **found) {
    *found = MEMBER_AT(tree_at(&table->keys, key), struct ipc_entry, by_key);
    if (*found)
        return flags & IPC_CREAT && flags & IPC_EXCL ? -EEXIST : 0;
    if (key && !(flags & IPC_CREAT))
        return -ENOENT;
    return table->ids.count == MOST_IPC_OBJECTS ? -ENOSPC : memory_left() ? 0 : -ENOMEM;
}

long ipc_add(struct ipc_table *table, struct ipc_entry *entry, struct ipc_permissions *permissions,
             u32 key, u32 flags) {
    *permissions = (struct ipc_permissions){key, .mode = flags & 0777};
    if (key)
        tree_insert(&table->keys, &entry->by_key, key);
    tree_insert(&table->ids, &entry->by_id, table->made);
    return table->made++;
}

void ipc_remove(struct ipc_table *table, struct ipc_entry *entry) {
    tree_remove(&table->keys, &entry->by_key);
    tree_remove(&table->ids, &entry->by_id);
    wake((u64)entry);
}

long ipc_set(struct ipc_permissions *permissions, u64 address) {
    struct ipc_permissions asked;
    TRY(copy_in(&asked, address, sizeof asked));
    permissions->user = asked.user;
    permissions->group = asked.group;
    permissions->mode = (permissions->mode & ~0777) | (asked.mode & 0777);
    return 0;
}

long ipc_tell(const struct ipc_table *table, u64 address, const void *info, u64 size) {
    return copy_out(address, info, size) ?: table->ids.root ? (long)tree_last(&table->ids)->key : 0;
}

long ipc_now(void) { return time_of(clock_now(), 1).seconds; }
