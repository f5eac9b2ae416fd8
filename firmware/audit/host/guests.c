/* Between the addresses that a guest knows, and the real ones. */
#include "audit/audit.h"
#include "common/paging/stage2.h"

#define SCRATCH_PAGE (AREA - PAGE_SIZE)
#define MARKER 0x6d61726b65720000UL
#define MOST_NAMES 1024

static struct {
    const struct agent *agent;
    u64 frame, page;
} names[MOST_NAMES];
static u64 name_count;

/* At a multiple of `alignment`, in the pool. */
static u64 find(u64 value, u64 alignment) {
    u64 end = POOL_BASE + settings.memory.pool, address = POOL_BASE - sizeof value;
    do {
        address += sizeof value;
        injection.size = end - address;
        address = inject(INJECT_FIND, address, value).value;
        control(address, "a guest's memory is not in the pool");
    } while (address % alignment);
    return address;
}

static void use_page(struct agent *agent, u64 named, u64 action, u64 value) {
    control(!ASK(agent, DO_MAP, SCRATCH_PAGE, align_down(named, PAGE_SIZE)).error &&
                !ASK(agent, action, SCRATCH_PAGE, value).error,
            "a guest cannot use its own memory");
}

/* From a page that it marks, upwards. */
u64 search_for_second_stage(struct agent *agent) {
    use_page(agent, agent->tables - PAGE_SIZE, DO_STORE, MARKER + agent->id);
    u64 entry = find(stage2_leaf(find(MARKER + agent->id, PAGE_SIZE), PROT_ALL), 1);
    for (unsigned level = 0; level < 2; level++)
        entry = find(stage2_table_entry(align_down(entry, PAGE_SIZE)), 1);
    return align_down(entry, STAGE2_ROOT_SIZE);
}

u64 second_stage_entry(const struct agent *agent, u64 named) {
    u64 entry = (u64)stage2_root_entry(agent->second_stage, named);
    for (unsigned shift = TOP_LEVEL_SHIFT - LEVEL_BITS; 1UL << shift >= PAGE_SIZE;
         shift -= LEVEL_BITS)
        entry = pte_address(pte_target(peek(entry)), named, shift);
    return entry;
}

u64 behind(const struct agent *agent, u64 named) {
    return agents_are_guests()
               ? pte_target(peek(second_stage_entry(agent, named))) + named % PAGE_SIZE
               : named;
}

u64 frame_of(struct agent *agent, u64 named) {
    if (!agents_are_guests())
        return named;
    use_page(agent, named, DO_LOAD, 0);
    control(name_count < MOST_NAMES, "the guests have too many pages to follow");
    names[name_count++] = (typeof(*names)){agent, behind(agent, named), named};
    return behind(agent, named);
}

u64 name_of(const struct agent *agent, u64 physical) {
    for (u64 index = 0; index < name_count; index++)
        if (names[index].agent == agent && names[index].frame == align_down(physical, PAGE_SIZE))
            return names[index].page + physical % PAGE_SIZE;
    return physical;
}
