/* Memory policies. There is one node, so all that Linux accepts come to the same. */
#include "runtime/modules/allocator/allocator.h"

enum mode { DEFAULT, PREFERRED, BIND, INTERLEAVE, LOCAL, PREFERRED_MANY, MODE_FLAGS = 0xe000 };

/* Gives the mode to keep, or a negated errno. */
static long read_policy(u32 asked, u64 address, u64 node_count) {
    enum mode mode = asked & ~MODE_FLAGS;
    u64 nodes = 0;
    if (address && node_count > 1)
        TRY(copy_in(&nodes, address, sizeof nodes));
    if (mode == PREFERRED && !nodes)
        return LOCAL;
    return mode > PREFERRED_MANY || (mode == DEFAULT || mode == LOCAL ? nodes : !(nodes & 1))
               ? -EINVAL
               : (long)asked;
}

SYSTEM_CALL(237, set_mempolicy, u64 mode, u64 nodes, u64 node_count) {
    current->memory_policy = TRY(read_policy(mode, nodes, node_count));
    return 0;
}

static void set_policy(struct area *area, u64 mode) { area->policy = mode; }

SYSTEM_CALL(235, mbind, u64 start, u64 size, u64 mode, u64 nodes, u64 node_count, u64 flags) {
    enum { MOVE_ALL = 4, ALL_FLAGS = 7 };
    u64 end = TRY(range_end(start, size)), policy = TRY(read_policy(mode, nodes, node_count));
    if ((u32)flags >= MOVE_ALL)
        return (u32)flags > ALL_FLAGS ? -EINVAL : privileged();
    if (!space_is_mapped(start, end))
        return -EFAULT;
    space_change(start, end, set_policy, policy);
    return 0;
}

SYSTEM_CALL(236, get_mempolicy, u64 answer, u64 nodes, u64 node_count, u64 address, u64 flags) {
    enum { OF_NODE = 1, OF_ADDRESS = 2, ALLOWED = 4 };
    const struct area *area = flags & OF_ADDRESS ? area_at(address) : NULL;
    if (flags > ALLOWED || (nodes && !node_count) || (address && !(flags & OF_ADDRESS)))
        return -EINVAL;
    if (flags & OF_ADDRESS && !area)
        return -EFAULT;
    u32 policy = flags & ALLOWED ? DEFAULT : area ? area->policy : current->memory_policy;
    u64 used = flags & ALLOWED || (policy != DEFAULT && policy != LOCAL);
    for (u64 bit = 0; nodes && bit + 1 < node_count; bit += 64, used = 0)
        TRY(copy_out(nodes + bit / 8, &used, sizeof used));
    return copy_out_if_asked(answer, &(u32){flags & OF_NODE ? 0 : policy}, sizeof(u32));
}
