/* Threads, their interrupts and timers, and address spaces. These need 4 harts. */
#include "puppeteer.h"

#define HOST_TIMER_INTERRUPT 0x20
#define WAITS_UNTIL(time) ((time) << STOP_BITS | STOP_WAITING)

static struct puppet *with_threads(u64 count) {
    struct puppet *puppet = new_puppet();
    grow(puppet, AREA);
    for (u64 thread = 1; thread < count; thread++)
        add_thread(puppet, thread);
    return puppet;
}

static void watch_on_own_hart(struct puppet *puppet, u64 thread) {
    ORDER(puppet, thread, DO_WATCH, AREA + 64 * thread);
    run_on(thread, puppet, thread);
    see_it_watch(puppet, AREA + 64 * thread);
}

void play_threads(void) {
    struct puppet *puppet = with_threads(PUPPET_THREADS);
    CHECK(ready() == 0);
    CHECK(ASK(puppet, DO_START, PUPPET_THREADS).error == SBI_FAILED && ready() == 0);
    CHECK(monitor_call(CALL_RESUME, puppet->id, PUPPET_THREADS).error);
    CHECK(monitor_call(CALL_RESUME, puppet->id, -1UL).error);
    CHECK(ASK(puppet, CALL_INTERRUPT, PUPPET_THREADS).error == SBI_INVALID_PARAMETER);
    for (u64 call = CALL_MAP; call <= CALL_MEASURE; call++)
        CHECK(monitor_call(call).error == SBI_DENIED);
    for (u64 call = CALL_NEXT_READY; call <= CALL_GIVE_DEVICE; call++)
        CHECK(ASK(puppet, call, puppet->id).error == SBI_DENIED);
    CHECK(ASK(puppet, CALL_RESUME, puppet->id, 1).error == SBI_DENIED);

    CHECK(!ASK_THREAD(puppet, 3, DO_STORE, AREA, 7).error);
    CHECK(ASK_THREAD(puppet, 2, DO_LOAD, AREA).value == 7);

    /* A fence brings one thread's unmapping to another. */
    watch_on_own_hart(puppet, 1);
    CHECK(monitor_call(CALL_RESUME, puppet->id, 1).error);
    CHECK(destroy(puppet) == SBI_INVALID_STATE);
    ASK(puppet, DO_UNMAP, AREA);
    pass_time(50);
    CHECK(result_of(puppet, 1).error == NO_REPLY);
    CHECK(!ASK(puppet, CALL_FENCE).error);
    join_hart(1);
    CHECK(result_of(puppet, 1).error == CAUSE_STORE_PAGE_FAULT);

    /* The host may end a live enclave, and then hears no more of it. */
    CHECK(!destroy(puppet));
    puppet = new_puppet();
    ASK(puppet, DO_START, 1);
    CHECK(!destroy(puppet) && ready() == 0);
}

void play_exit_of_all(void) {
    struct puppet *puppet = with_threads(PUPPET_THREADS);
    watch_on_own_hart(puppet, 1);
    ORDER(puppet, 2, DO_SPIN, NEVER);
    run_on(2, puppet, 2);
    ORDER(puppet, 3, CALL_WAIT);
    CHECK(run(puppet, 3).value == WAITS_UNTIL(NEVER));
    pass_time(100);

    ORDER(puppet, 0, CALL_EXIT, 42);
    CHECK(run(puppet, 0).value == STOP_EXITED);
    CHECK(join_hart(1).value == STOP_EXITED && join_hart(2).value == STOP_EXITED);
    CHECK(ready() == (puppet->id << 16 | 3) && ready() == 0);
    for (u64 thread = 0; thread < PUPPET_THREADS; thread++)
        CHECK(run(puppet, thread).error);
    CHECK(!destroy(puppet));
}

void play_interrupts(void) {
    struct puppet *puppet = with_threads(3);
    watch_on_own_hart(puppet, 1);
    CHECK(!ASK(puppet, CALL_INTERRUPT, 1).error);
    join_hart(1);
    CHECK(result_of(puppet, 1).error == (long)CAUSE_INTERRUPT && ready() == 0);

    /* It is held while the runtime runs, and comes once. */
    ASK(puppet, CALL_INTERRUPT, 1);
    ASK(puppet, CALL_INTERRUPT, 1);
    CHECK(ready() == 0 && !ASK_THREAD(puppet, 1, DO_SPIN, now() + 20).error);
    CHECK(ASK_THREAD(puppet, 1, DO_WATCH, AREA).error == (long)CAUSE_INTERRUPT);
    ASK_THREAD(puppet, 1, CALL_INTERRUPT, 1);
    CHECK(ASK_THREAD(puppet, 1, CALL_WAIT).error == SBI_OK);

    /* Waking a waiting thread announces it once, and uses the interrupt up. */
    for (int round = 0; round < 2; round++) {
        ORDER(puppet, 1, CALL_WAIT);
        CHECK(run(puppet, 1).value == WAITS_UNTIL(NEVER) && ready() == 0);
        ASK(puppet, CALL_INTERRUPT, 1);
        ASK(puppet, CALL_INTERRUPT, 1);
        CHECK(ready() == (puppet->id << 16 | 1) && ready() == 0);
        CHECK(run(puppet, 1).value == STOP_PAUSED && !result_of(puppet, 1).error);
    }

    /* The host is interrupted for that, even on a hart that the enclave is not on. */
    ORDER(puppet, 0, CALL_WAIT);
    run(puppet, 0);
    take_host_interrupt();
    ORDER(puppet, 2, CALL_EXIT);
    run_on(2, puppet, 2);
    join_hart(2);
    CHECK(take_host_interrupt() && ready() == puppet->id << 16);
}

void play_timers(void) {
    struct puppet *puppet = with_threads(1);
    u64 deadline = now() + 200;
    ASK(puppet, CALL_SET_TIMER, deadline);
    CHECK(ASK(puppet, DO_WATCH, AREA).error == (long)CAUSE_INTERRUPT);
    CHECK(now() >= deadline && now() < deadline + 50);

    deadline = now() + 100;
    ASK(puppet, CALL_SET_TIMER, deadline);
    pass_time(150);
    CHECK(ASK(puppet, DO_WATCH, AREA).error == (long)CAUSE_INTERRUPT);

    deadline = now() + 100;
    ASK(puppet, CALL_SET_TIMER, deadline);
    ORDER(puppet, 0, CALL_WAIT);
    CHECK(run(puppet, 0).value == WAITS_UNTIL(deadline));
    pass_time(150);
    CHECK(run(puppet, 0).value == STOP_PAUSED);

    ASK(puppet, CALL_SET_TIMER, now() + 100);
    ASK(puppet, CALL_SET_TIMER, NEVER);
    pass_time(150);
    ORDER(puppet, 0, CALL_WAIT);
    CHECK(run(puppet, 0).value == WAITS_UNTIL(NEVER));
}

void play_host_timer(void) {
    struct puppet *puppet = with_threads(1);
    csr_write(sie, HOST_TIMER_INTERRUPT);
    u64 deadline = now() + 200;
    set_host_timer(deadline);
    for (u64 pending = 0; !(pending & HOST_TIMER_INTERRUPT); pending = csr_read(sip))
        wait_for_interrupt();
    CHECK(now() >= deadline && now() < deadline + 20);
    CHECK(ASK(puppet, DO_WATCH, AREA).error == NO_REPLY); /* it is still pending */

    deadline = now() + 200;
    set_host_timer(deadline);
    CHECK(!(csr_read(sip) & HOST_TIMER_INTERRUPT));
    CHECK(run(puppet, 0).value == STOP_PAUSED && csr_read(sip) & HOST_TIMER_INTERRUPT);
    CHECK(now() >= deadline && now() < deadline + 20);

    /* Pending and masked, it stops nothing. And it outlasts a stay in an enclave. */
    csr_write(sie, 0);
    puppet = new_puppet();
    CHECK(!ASK(puppet, DO_SPIN, now() + 50).error && csr_read(sip) & HOST_TIMER_INTERRUPT);
    set_host_timer(now() + 200);
    CHECK(!ASK(puppet, DO_SPIN, now() + 50).error && !(csr_read(sip) & HOST_TIMER_INTERRUPT));
    pass_time(200);
    CHECK(csr_read(sip) & HOST_TIMER_INTERRUPT);
}

/* For the user port. */
void play_spaces(void) {
    struct puppet *puppet = new_puppet();
    u64 first = grow(puppet, AREA), second = ASK(puppet, CALL_ALLOCATE).value;
    u64 space = ASK(puppet, CALL_NEW_SPACE).value;
    ASK(puppet, DO_STORE, AREA, 1);
    CHECK(!ASK(puppet, CALL_MAP, AREA, second, PAGE_SIZE, PROT_ALL, space).error);
    CHECK(ASK(puppet, CALL_LOOKUP, AREA, space).value == second + 12);
    CHECK(ASK(puppet, CALL_LOOKUP, AREA, 0).value == first + 21);
    CHECK(!ASK(puppet, CALL_SWITCH_SPACE, space).error && !ASK(puppet, DO_STORE, AREA, 2).error);
    add_thread(puppet, 1);
    CHECK(!ASK(puppet, CALL_SWITCH_SPACE, 0).error && ASK(puppet, DO_LOAD, AREA).value == 1);
    CHECK(ASK_THREAD(puppet, 1, DO_LOAD, AREA).value == 2);
    CHECK(ASK(puppet, CALL_FREE_SPACE, space).error == SBI_INVALID_STATE);
    CHECK(!ASK(puppet, CALL_UNMAP, AREA, space).error);
    CHECK(ASK_THREAD(puppet, 1, DO_LOAD, AREA).error == CAUSE_LOAD_PAGE_FAULT);
    ASK_THREAD(puppet, 1, CALL_SWITCH_SPACE, 0);
    CHECK(!ASK(puppet, CALL_FREE_SPACE, space).error && ASK(puppet, CALL_FREE_SPACE, 0).error);

    const u64 unknown[] = {space, MAX_SPACES, -1UL};
    for (const u64 *bad = unknown; bad < unknown + COUNT_OF(unknown); bad++) {
        CHECK(ASK(puppet, CALL_MAP, AREA, second, PAGE_SIZE, PROT_ALL, *bad).error);
        CHECK(ASK(puppet, CALL_UNMAP, AREA, *bad).error);
        CHECK(ASK(puppet, CALL_LOOKUP, AREA, *bad).error);
        CHECK(ASK(puppet, CALL_SWITCH_SPACE, *bad).error);
        CHECK(ASK(puppet, CALL_FREE_SPACE, *bad).error);
    }
    for (space = 1; space < MAX_SPACES; space++)
        CHECK(ASK(puppet, CALL_NEW_SPACE).value == space);
    CHECK(ASK(puppet, CALL_NEW_SPACE).error == SBI_FAILED);

    /* Threads that add tables at once each get their own. */
    add_thread(puppet, 2);
    add_thread(puppet, 3);
    for (u64 thread = 1; thread < PUPPET_THREADS; thread++) {
        ORDER(puppet, thread, DO_REMAP, 2 * AREA + thread * 128 * MEGAPAGE_SIZE, second, 100);
        run_on(thread, puppet, thread);
    }
    for (u64 thread = 1; thread < PUPPET_THREADS; thread++) {
        join_hart(thread);
        CHECK(!result_of(puppet, thread).error && result_of(puppet, thread).value == 0);
    }
}

/* More chunks than PMP holds, and some granted while the others run. */
void play_threads_share_chunks(void) {
    const u64 chunks = 10, rounds = 40;
    struct puppet *puppet = with_threads(PUPPET_THREADS);
    for (u64 count = 1; count <= chunks; count++) {
        for (u64 thread = 1; thread < PUPPET_THREADS; thread++) {
            ORDER(puppet, thread, DO_COUNT, AREA, count, rounds);
            run_on(thread, puppet, thread);
        }
        grow(puppet, AREA + count * MEGAPAGE_SIZE);
        for (u64 thread = 1; thread < PUPPET_THREADS; thread++)
            CHECK(join_hart(thread).value == STOP_PAUSED && !result_of(puppet, thread).error);
    }
    for (u64 index = 0; index < chunks; index++)
        CHECK(ASK(puppet, DO_LOAD, AREA + index * MEGAPAGE_SIZE).value ==
              (PUPPET_THREADS - 1) * rounds * (chunks - index));
}
