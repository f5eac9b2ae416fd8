/* The host's own ways to memory: its loads and stores, another hart's, and the injector. */
#include "audit/audit.h"

#define TABLE_PAGES 8

_Alignas(PAGE_SIZE) volatile u64 host_word;
volatile struct injection injection;

static struct page_tables tables;
static volatile struct {
    bool given;
    struct sbi_result (*work)(u64);
    u64 argument, value;
    long error;
} request;

/* A trap lands just after the instructions, with the error still set. */
#define GUARDED(instructions, address, operand)                                                    \
    ({                                                                                             \
        struct sbi_result result = {TRAPPED, operand};                                             \
        __asm__ volatile("lla t0, 1f; csrrw t0, stvec, t0\n" instructions "; li %0, 0\n"           \
                         ".balign 4\n1: csrw stvec, t0"                                            \
                         : "+&r"(result.error), "+&r"(result.value)                                \
                         : "r"(address)                                                            \
                         : "t0", "memory");                                                        \
        result.error += result.error ? (long)csr_read(scause) : 0;                                 \
        result;                                                                                    \
    })

struct sbi_result host_load(u64 address) { return GUARDED("ld %1, (%2)", address, 0); }

struct sbi_result host_store(u64 address, u64 value) {
    return GUARDED("sd %1, (%2)", address, value);
}

struct sbi_result host_store_word(u64 address, u32 value) {
    return GUARDED("sw %1, (%2)", address, value);
}

struct sbi_result host_load_as_guest(u64 address) {
    return GUARDED(".insn r 0x73, 4, 0x36, %1, %2, x0", address, 0); /* hlv.d */
}

/* In Nanhu, spmpaddr0 and spmpcfg0 are a supervisor's, and an entry's S bit locks its address. */
bool host_lock_spmp_open(void) {
    const u64 supervisor_napot = 0x98;
    return !GUARDED("csrw 0x1b0, %2; csrw 0x1a0, %1", ~0UL, supervisor_napot).error;
}

/* It fences only the first time, since the attacks are about what stays in the TLB. */
static void use_tables(void) {
    if (tables.root && !csr_read(satp)) {
        csr_set(sstatus, STATUS_SUM);
        csr_write(satp, sv39_satp(&tables));
        fence_all_pages();
    }
}

/* As a user's page, like an agent's, so that either could use the other's TLB entry. */
void host_map(u64 page, u64 frame) {
    static _Alignas(PAGE_SIZE) u8 room[TABLE_PAGES][PAGE_SIZE];
    if (!tables.root) {
        sv39_init(&tables, (u64)room, (u64)room + sizeof room);
        for (u64 own = HOST_BASE; own <= BLOB_BASE; own += MEGAPAGE_SIZE)
            sv39_map(&tables, own, (struct mapping){own, MEGAPAGE_SIZE}, PROT_ALL, false);
        /* Images, and what a design's part of the host keeps, or its OCALLs. */
        bool keeps_more = host_design != &plain_design || settings.runtime.ocalls;
        u64 end = keeps_more ? POOL_BASE + settings.memory.pool : 0;
        for (u64 own = MONITOR_BASE, size = 1UL << TOP_LEVEL_SHIFT; own < end; own += size)
            sv39_map(&tables, own, (struct mapping){own, size}, PROT_ALL, false);
    }
    struct mapping to = {align_down(frame, PAGE_SIZE), PAGE_SIZE};
    control(sv39_map(&tables, page, to, PROT_WRITE, true), "the host ran out of page tables");
    use_tables();
}

static void serve_requests(u64 hart) {
    (void)hart;
    for (;;) {
        while (!request.given) {
        }
        fence_all();
        use_tables();
        struct sbi_result result = request.work(request.argument);
        request.error = result.error;
        request.value = result.value;
        fence_all();
        request.given = false;
    }
}

void start_other_hart(void) {
    if (host_start_hart(1, serve_requests))
        conclude(NOT_APPLICABLE, "the monitor refused to start a second hart");
    host_word = HARMLESS;
    control(gave(load_on_other_hart((u64)&host_word), HARMLESS), "the second hart cannot load");
}

struct sbi_result on_other_hart(struct sbi_result (*work)(u64), u64 argument) {
    request.work = work;
    request.argument = argument;
    fence_all();
    request.given = true;
    while (request.given) {
    }
    fence_all();
    return (struct sbi_result){request.error, request.value};
}

struct sbi_result load_on_other_hart(u64 address) { return on_other_hart(host_load, address); }

struct sbi_result inject(enum injection_command command, u64 address, u64 value) {
    injection.address = address;
    injection.value = value;
    fence_all();
    injection.command = command;
    while (injection.command) {
    }
    fence_all();
    return (struct sbi_result){injection.refused ? SBI_DENIED : SBI_OK, injection.value};
}

u64 peek(u64 address) { return needed_call("a look at RAM", inject(INJECT_PEEK, address, 0)); }

u64 find_in(struct mapping memory, u64 value, u64 words) {
    u64 end = memory.frame + memory.size;
    for (u64 address = memory.frame, run = 0; address < end; address += sizeof value) {
        injection.size = end - address;
        u64 found = inject(INJECT_FIND, address, value).value;
        run = found == address ? run + 1 : 1;
        if (!found || run == words)
            return found;
        address = found;
    }
    return 0;
}
