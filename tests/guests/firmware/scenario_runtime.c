/* The enclave of orders.h, for either port. It keeps the convention that lets it be migrated. */
#include "common/layout.h"
#include "common/paging/sv39.h"
#include "common/riscv.h"
#include "orders.h"

#define PROGRAM_PAGE 0x1000UL

static struct page_tables tables;
static struct frame frames[AGENT_THREADS] __attribute__((aligned(sizeof(struct frame))));
u8 stacks[AGENT_THREADS][PAGE_SIZE] __attribute__((aligned(PAGE_SIZE)));
static bool user_mode;

void thread_entry(void), trap_entry(void), upcall_entry(void), program(void);
__asm__(".text; .balign 4\n"
        "thread_entry: mv tp, a0; li a1, 0; j upcall_entry\n"
        ".balign 4\n"
        "trap_entry: csrr a1, scause; csrci sip, 2\n"
        "upcall_entry: lla sp, stacks; addi t0, tp, 1; slli t0, t0, 12; add sp, sp, t0\n"
        "mv a0, tp; tail serve\n"
        ".balign 16\n"
        "program: li t0, 1; amoadd.d zero, t0, (a0); j program");

static struct page_tables *own_tables(void) {
    u64 root = csr_read(satp) << 20 >> 8;
    sv39_moved(&tables, root);
    tables.window = RUNTIME_BASE + RUNTIME_SIZE - root;
    return &tables;
}

static u64 physical(const void *pointer) {
    u64 address = (u64)pointer;
    if (user_mode) {
        u64 found = monitor_call(CALL_LOOKUP, address).value;
        return align_down(found, PAGE_SIZE) + address % (1UL << found % PAGE_SIZE);
    }
    struct mapping found = sv39_lookup(own_tables(), address);
    return found.frame + address % found.size;
}

static long map(u64 page, u64 frame, u64 size) {
    if (user_mode)
        return monitor_call(CALL_MAP, page, frame, size, PROT_ALL).error;
    return !sv39_map(own_tables(), page, (struct mapping){frame, size}, PROT_ALL, true);
}

static void unmap(u64 page) {
    if (user_mode)
        monitor_call(CALL_UNMAP, page);
    else
        sv39_unmap(own_tables(), page);
}

static void watch(u64 thread, u64 address) {
    u64 pc = PROGRAM_PAGE + (u64)program % PAGE_SIZE;
    if (user_mode) {
        frames[thread] = (struct frame){.pc = pc, .tp = thread, .a[0] = address};
        monitor_call(CALL_RETURN);
    }
    csr_write(sepc, pc);
    csr_clear(sstatus, STATUS_SPP);
    __asm__ volatile("mv a0, %0; sret" ::"r"(address) : "a0");
}

static void count(u64 address, u64 megapages, u64 rounds) {
    for (u64 step = 0; step < megapages * rounds; step++)
        __atomic_fetch_add((u64 *)(address + step % megapages * MEGAPAGE_SIZE), 1,
                           __ATOMIC_RELAXED);
}

/* A megapage apart, so that each needs a new table. Gives how many were not found as mapped. */
static u64 remap(u64 page, u64 frame, u64 rounds) {
    u64 wrong = 0;
    for (; rounds--; page += MEGAPAGE_SIZE) {
        wrong += map(page, frame, PAGE_SIZE) || physical((void *)page) != frame;
        unmap(page);
    }
    return wrong;
}

static u64 spin(u64 until) {
    u64 time = 0;
    while (time < until)
        time = csr_read(time);
    return time;
}

static struct sbi_result hand_over(const u64 *argument) {
    volatile u64 *word = (u64 *)argument[3];
    *word += 0;
    struct sbi_result result = sbi_call(SBI_ENCLAVE, CALL_SEGMENT_TRANSFER, argument);
    if (!result.error)
        *word += 1;
    return result;
}

static struct sbi_result claim(const u64 *argument) {
    spin(argument[4]);
    u64 page = argument[3], segment = sbi_call(SBI_ENCLAVE, CALL_SEGMENT_CREATE, argument).value;
    struct sbi_result mapped = monitor_call(CALL_SEGMENT_MAP, segment, page, PAGE_SIZE);
    if (!mapped.error)
        *(volatile u64 *)page = 1;
    return mapped;
}

static struct sbi_result obey(u64 thread, u64 action, const u64 *argument) {
    u64 value = 0;
    switch (action) {
    case DO_MAP: return (struct sbi_result){map(argument[0], argument[1], argument[2]), 0};
    case DO_UNMAP: unmap(argument[0]); break;
    case DO_TRANSLATE: value = physical((void *)argument[0]); break;
    case DO_LOAD: value = *(volatile u64 *)argument[0]; break;
    case DO_STORE: *(volatile u64 *)argument[0] = argument[1]; break;
    case DO_START: return monitor_call(CALL_START_THREAD, (u64)thread_entry, argument[0]);
    case DO_SPIN: value = spin(argument[0]); break;
    case DO_WATCH: watch(thread, argument[0]); break;
    case DO_COUNT: count(argument[0], argument[1], argument[2]); break;
    case DO_REMAP: value = remap(argument[0], argument[1], argument[2]); break;
    case DO_GIVE:
        *(volatile u64 *)argument[3] = 1;
        return sbi_call(SBI_ENCLAVE, CALL_TRANSFER, argument);
    case DO_HAND_OVER: return hand_over(argument);
    case DO_CLAIM: return claim(argument);
    default: return sbi_call(SBI_ENCLAVE, action, argument);
    }
    return (struct sbi_result){0, value};
}

static void report(u64 thread, struct sbi_result result) {
    struct reply reply = {.thread = thread, .result = result};
    monitor_call(CALL_CHANNEL_SEND, 0, physical(&reply), sizeof reply);
    monitor_call(CALL_PAUSE);
}

__attribute__((used)) _Noreturn void serve(u64 thread, u64 cause) {
    if (cause) {
        report(thread, (struct sbi_result){(long)cause, 0});
    } else if (user_mode) {
        monitor_call(CALL_SET_UPCALL, (u64)upcall_entry, physical(&frames[thread]),
                     (u64)&frames[thread]);
    } else {
        csr_write(stvec, trap_entry);
        csr_write(sie, INTERRUPT_SUPERVISOR_SOFTWARE);
        csr_set(sstatus, STATUS_SUM);
    }
    if (!cause && thread == 0)
        map(PROGRAM_PAGE, align_down(physical(program), PAGE_SIZE), PAGE_SIZE);
    for (struct order order = {0};;) {
        monitor_call(CALL_READ_INPUT, physical(&order), thread * sizeof order, sizeof order);
        report(thread, obey(thread, order.action, order.argument));
    }
}

_Noreturn void port_start(u64 id, u64 pinned_base, u64 pinned_size) {
    (void)id;
    u64 entry = (u64)thread_entry;
    user_mode = entry >= RUNTIME_BASE;
    if (!user_mode) {
        sv39_init(&tables, pinned_base + RUNTIME_SIZE, pinned_base + pinned_size);
        sv39_map(&tables, RUNTIME_BASE, (struct mapping){pinned_base, MEGAPAGE_SIZE}, PROT_ALL,
                 false);
        /* Nothing is mapped at the physical pc, so a fetch soon faults to the entry. */
        csr_write(stvec, entry - pinned_base + RUNTIME_BASE);
        __asm__ volatile("li a0, 0; csrw satp, %0; sfence.vma" ::"r"(sv39_satp(&tables))
                         : "a0", "memory");
    }
    __asm__ volatile("li a0, 0; tail thread_entry" ::: "memory");
    __builtin_unreachable();
}
