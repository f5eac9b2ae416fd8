/* A user-mode runtime that plays a part, in an enclave or on the host. Its input is pairs of u64:
 * a letter for what to do, and a number. Times are in ticks of `time`. */
#include "../firmware/state.h"
#include "common/layout.h"
#include "common/paging/sv39.h"

#define RING_SIZE 64
#define LOW_PAGE 0x10000

static u64 pinned_base, chunk, step[2], turn;
static struct inbox *inbox;
static _Alignas(16) u64 stacks[MAX_HARTS][64], upcall_stack[64];

static u64 physical(const void *address) { return pinned_base + (u64)address - RUNTIME_BASE; }
static u64 now(void) { return csr_read(time); }

static void print(u64 number) {
    monitor_call(CALL_LOG, RECORD_STDOUT, physical(&number), sizeof number);
}

static void fail_unless(bool holds, u64 line) {
    if (!holds)
        monitor_call(CALL_EXIT, line);
}
#define EXPECT(condition) fail_unless(condition, __LINE__)

/* Prints how late it woke. */
static void sleep_for(u64 span) {
    u64 deadline = now() + span;
    monitor_call(CALL_SET_TIMER, deadline);
    while (now() < deadline)
        monitor_call(CALL_WAIT);
    print(now() - deadline);
}

static void listen(void) {
    inbox = (struct inbox *)MEGAPAGE_SIZE;
    EXPECT(!monitor_call(CALL_MAP, (u64)inbox, chunk, PAGE_SIZE, PROT_WRITE).error);
    EXPECT(!monitor_call(CALL_CHANNEL_LISTEN, 0, chunk, RING_SIZE).error);
}

static void send(u64 number) {
    while (monitor_call(CALL_CHANNEL_SEND, 0, physical(&number), sizeof number).error)
        monitor_call(CALL_PAUSE);
}

static u64 receive(void) {
    while (__atomic_load_n(&inbox->added, __ATOMIC_ACQUIRE) == inbox->taken)
        monitor_call(CALL_WAIT);
    u64 number = *(u64 *)(inbox->ring + inbox->taken % RING_SIZE);
    __atomic_store_n(&inbox->taken, inbox->taken + sizeof number, __ATOMIC_RELEASE);
    return number;
}

/* Threads take turns in the order of their numbers, each waking the next. */
static void relay(u64 thread, u64 threads, u64 laps) {
    for (u64 lap = 0; lap < laps; lap++) {
        while (__atomic_load_n(&turn, __ATOMIC_ACQUIRE) % threads != thread)
            monitor_call(CALL_WAIT);
        __atomic_add_fetch(&turn, 1, __ATOMIC_RELEASE);
        monitor_call(CALL_INTERRUPT, (thread + 1) % threads);
    }
}

__attribute__((used)) static void thread_main(u64 (*stack_end)[64]) {
    relay(stack_end - stacks - 1, step[1], NEVER);
}

__attribute__((naked)) static void thread_start(void) { __asm__("mv sp, a0; tail thread_main"); }

static void upcall(struct frame *frame, u64 cause) {
    EXPECT(cause == CAUSE_INTERRUPT && frame->pc == LOW_PAGE);
    monitor_call(CALL_EXIT, 0);
}

/* Loops in the lower half, as a program would, until an interrupt ends it. */
static void spin_as_program(u64 timer) {
    u64 code = chunk + PAGE_SIZE, *frame = upcall_stack + 32;
    monitor_call(CALL_MAP, LOW_PAGE, code, PAGE_SIZE, PROT_ALL);
    *(u32 *)LOW_PAGE = 0x6f; /* j . */
    fence_code();
    monitor_call(CALL_SET_UPCALL, (u64)upcall, physical(frame), (u64)frame);
    monitor_call(CALL_SET_TIMER, timer ? now() + timer : NEVER);
    ((struct frame *)frame)->pc = LOW_PAGE;
    monitor_call(CALL_RETURN);
}

static void keep_floating_point(u64 mark) {
    u64 found;
    __asm__ volatile(WITH_FP("fmv.d.x f31, %0")::"r"(mark));
    sleep_for(1000);
    __asm__ volatile(WITH_FP("fmv.x.d %0, f31") : "=r"(found));
    EXPECT(found == mark);
}

static void use_two_spaces(void) {
    volatile u64 *word = (u64 *)LOW_PAGE;
    u64 space = monitor_call(CALL_NEW_SPACE).value;
    monitor_call(CALL_MAP, LOW_PAGE, chunk, PAGE_SIZE, PROT_WRITE, 0);
    monitor_call(CALL_MAP, LOW_PAGE, chunk + PAGE_SIZE, PAGE_SIZE, PROT_WRITE, space);
    EXPECT(monitor_call(CALL_LOOKUP, LOW_PAGE, space).value == chunk + PAGE_SIZE + 12);
    *word = 1;
    monitor_call(CALL_SWITCH_SPACE, space);
    EXPECT(*word == 0 && monitor_call(CALL_FREE_SPACE, space).error);
    monitor_call(CALL_SWITCH_SPACE, 0);
    EXPECT(*word == 1 && !monitor_call(CALL_FREE_SPACE, space).error);
    EXPECT(monitor_call(CALL_SWITCH_SPACE, space).error);
}

static void make_bad_calls(void) {
    EXPECT(monitor_call(CALL_MAP, LOW_PAGE, HOST_BASE, PAGE_SIZE, PROT_READ).error);
    EXPECT(monitor_call(CALL_MAP, HOST_BASE, chunk, PAGE_SIZE, PROT_READ).error);
    EXPECT(monitor_call(CALL_MAP, 0, pinned_base + RUNTIME_SIZE, PAGE_SIZE, PROT_READ).error);
    EXPECT(monitor_call(CALL_READ_INPUT, BLOB_BASE, 0, 8).error);
    EXPECT(monitor_call(CALL_READ_INPUT, chunk, 0, PAGE_SIZE).error);
    EXPECT(monitor_call(CALL_LOG, RECORD_STDOUT, HOST_BASE, 8).error);
    EXPECT(monitor_call(CALL_CHANNEL_LISTEN, 0, HOST_BASE, RING_SIZE).error);
    EXPECT(monitor_call(CALL_CHANNEL_LISTEN, 2, chunk, RING_SIZE).error);
    EXPECT(monitor_call(CALL_DESTROY, 1).error && monitor_call(CALL_RETURN).error);
    monitor_call(CALL_UNMAP, HOST_BASE);
    EXPECT(monitor_call(CALL_LOOKUP, HOST_BASE).value < PAGE_SIZE);
}

static u64 take_all_memory(void) {
    u64 chunks = 0;
    while (!monitor_call(CALL_ALLOCATE).error)
        chunks++;
    return chunks;
}

static void play(u64 what, u64 number) {
    switch (what) {
    case 's': return sleep_for(number);
    case 'b':
        for (u64 until = now() + number; now() < until;)
            for (unsigned pass = 0; pass < 100; pass++) /* the clock is slow to simulate */
                __asm__ volatile("");
        return;
    case 'n': return print(now());
    case 'w':
        for (;;)
            monitor_call(CALL_WAIT);
    case 'c': /* as a server's periodic timer */
        for (;;)
            sleep_for(number);
    case 'l': return listen();
    case 'q':
        for (u64 request = 0; request < number; request++) {
            send(request);
            EXPECT(receive() == request + 1);
        }
        return;
    case 'a':
        while (number--)
            send(receive() + 1);
        return;
    case 'o': return send(number);
    case 't':
        for (u64 thread = 1; thread < number; thread++)
            monitor_call(CALL_START_THREAD, (u64)thread_start, (u64)stacks[thread + 1]);
        relay(0, number, 100);
        while (__atomic_load_n(&turn, __ATOMIC_ACQUIRE) < 100 * number)
            monitor_call(CALL_WAIT);
        return;
    case 'p': return spin_as_program(number);
    case 'f': return keep_floating_point(number);
    case 'v': return use_two_spaces();
    case 'g': return make_bad_calls();
    case 'm': return print(take_all_memory());
    case 'r': return print(*(volatile u64 *)number);
    default: monitor_call(CALL_EXIT, number);
    }
}

_Noreturn void port_start(u64 id, u64 its_pinned_base) {
    (void)id;
    pinned_base = its_pinned_base;
    chunk = monitor_call(CALL_ALLOCATE).value;
    for (u64 offset = 0;; offset += sizeof step) {
        if (monitor_call(CALL_READ_INPUT, physical(step), offset, sizeof step).error)
            monitor_call(CALL_EXIT, 0);
        play(step[0], step[1]);
    }
}
