/* What the program runs on. */
#include "runtime/runtime.h"
#include "runtime/threads/threads.h"

#define ISA_LETTERS (launch.isa + sizeof "rv64" - 1)

/* Linux tells of no single letters but these. */
u64 hart_capabilities(void) {
    u64 told = 0, present = 0;
    for (const char *letter = "imafdcv"; *letter; letter++)
        told |= 1UL << (*letter - 'a');
    for (const char *letter = ISA_LETTERS; *letter && *letter != '_'; letter++)
        present |= 1UL << (*letter - 'a');
    return told & present;
}

static bool has_extension(const char *name) {
    u64 size = strlen(name);
    for (const char *at = launch.isa; *at; at++)
        if (*at == '_' && starts_with(at + 1, name) && (!at[1 + size] || at[1 + size] == '_'))
            return true;
    return false;
}

/* The bits of RISCV_HWPROBE_KEY_IMA_EXT_0. */
static u64 extensions(void) {
    enum { FD = 1, C = 2 };
    static const struct {
        char name[12];
        u8 bit;
    } known[] = {
        {"zba", 3},     {"zbb", 4},    {"zbs", 5},   {"zbc", 7},     {"zbkb", 8},
        {"zbkc", 9},    {"zbkx", 10},  {"zknd", 11}, {"zkne", 12},   {"zknh", 13},
        {"zfh", 27},    {"zfh", 28},   {"zfa", 32},  {"zicond", 35}, {"zihintpause", 36},
        {"zicntr", 50}, {"zihpm", 51},
    };
    u64 bits = FD | C;
    for (unsigned index = 0; index < COUNT_OF(known); index++)
        bits |= (u64)has_extension(known[index].name) << known[index].bit;
    return bits;
}

enum probe_key {
    BASE_BEHAVIOUR = 3, /* after the vendor, the architecture and the implementation */
    EXTENSIONS,
    PERFORMANCE,
    HIGHEST_ADDRESS = 7,
    TIMER_FREQUENCY,
    MISALIGNED_SCALARS,
    MISALIGNED_VECTORS,
};

static u64 probe(enum probe_key key) {
    enum { IMA = 1, EMULATED = 1, FAST = 3, UNSUPPORTED = 4 };
    switch (key) {
    case BASE_BEHAVIOUR: return IMA;
    case EXTENSIONS: return extensions();
    case PERFORMANCE:
    case MISALIGNED_SCALARS: return has_extension("zicclsm") ? FAST : EMULATED;
    case HIGHEST_ADDRESS: return SPACE_END;
    case TIMER_FREQUENCY: return launch.timer_frequency;
    case MISALIGNED_VECTORS: return UNSUPPORTED;
    default: return 0;
    }
}

/* All harts are alike, so WHICH_CPUS keeps either all of those asked about or none. */
SYSTEM_CALL(258, riscv_hwprobe, u64 pairs, u64 count, u64 set_size, u64 set, u64 flags) {
    enum { WHICH_CPUS = 1 };
    bool selects = (u32)flags;
    u64 harts = 0;
    TRY(copy_in(&harts, set, set_size = min(set_size, sizeof harts)));
    if ((u32)flags > WHICH_CPUS || (selects ? !set_size : set && !(harts & all_harts())))
        return -EINVAL;
    harts = (harts ?: ~0UL) & all_harts();
    for (u64 pair[2]; count > 0; count--, pairs += sizeof pair) {
        TRY(copy_in(pair, pairs, sizeof pair));
        bool known = pair[0] <= MISALIGNED_VECTORS;
        u64 value = known ? probe(pair[0]) : 0;
        bool is_set = pair[0] >= BASE_BEHAVIOUR && pair[0] <= PERFORMANCE;
        if (!known || (is_set ? value & pair[1] : value) != pair[1])
            harts = 0;
        if (!known || !selects)
            TRY(copy_out(pairs, (u64[]){known ? pair[0] : ~0UL, value}, sizeof pair));
    }
    return selects ? copy_out(set, &harts, set_size) : 0;
}

SYSTEM_CALL(259, riscv_flush_icache, u64, u64, u64 flags) {
    enum { LOCAL = 1 };
    if (flags & ~LOCAL)
        return -EINVAL;
    fence_code_everywhere();
    return 0;
}

SYSTEM_CALL(168, getcpu, u64 hart, u64 node) {
    return copy_out_if_asked(hart, &(u32){cpu->number}, 4) ?: copy_out_if_asked(node, &(u32){0}, 4);
}

SYSTEM_CALL(160, uname, u64 address) {
    static const char names[6][65] = {"Linux", "teesim", "6.1.0", "teesim", "riscv64", "(none)"};
    return copy_out(address, names, sizeof names);
}

SYSTEM_CALL(179, sysinfo, u64 address) {
    enum { SHOWN_BITS = 16 };
    struct {
        u64 uptime, loads[3], memory, free, other[4], threads, high[2], unit;
    } system = {.uptime = time_of(clock_now(), 1).seconds,
                .memory = launch.memory_limit,
                .free = memory_left(),
                .threads = (u16)threads.count,
                .unit = 1};
    sample_load();
    for (unsigned index = 0; index < COUNT_OF(system.loads); index++)
        system.loads[index] = system_load.averages[index] << (SHOWN_BITS - LOAD_BITS);
    return copy_out(address, &system, sizeof system);
}
