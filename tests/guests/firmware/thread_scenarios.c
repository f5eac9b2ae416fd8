/* Threads, their interrupts and timers, and address spaces. These need 4 harts. */
#include "scenario_host.h"

#define HOST_TIMER_INTERRUPT 0x20
#define WAITS_UNTIL(time) ((time) << STOP_BITS | STOP_WAITING)

static struct agent *with_threads(u64 count) {
    struct agent *agent = new_agent();
    grow(agent, AREA);
    for (u64 thread = 1; thread < count; thread++)
        add_thread(agent, thread);
    return agent;
}

static void watch_on_own_hart(struct agent *agent, u64 thread) {
    ORDER(agent, thread, DO_WATCH, AREA + 64 * thread);
    run_on(thread, agent, thread);
    see_it_watch(agent, AREA + 64 * thread);
}

void scenario_threads(void) {
    struct agent *agent = with_threads(AGENT_THREADS);
    CHECK(ready() == 0);
    CHECK(ASK(agent, DO_START, AGENT_THREADS).error == SBI_FAILED && ready() == 0);
    CHECK(monitor_call(CALL_RESUME, agent->id, AGENT_THREADS).error);
    CHECK(monitor_call(CALL_RESUME, agent->id, -1UL).error);
    CHECK(ASK(agent, CALL_INTERRUPT, AGENT_THREADS).error == SBI_INVALID_PARAMETER);
    for (u64 call = CALL_MAP; call <= CALL_MEASURE; call++)
        CHECK(monitor_call(call).error == SBI_DENIED);
    for (u64 call = CALL_NEXT_READY; call <= CALL_GIVE_DEVICE; call++)
        CHECK(ASK(agent, call, agent->id).error == SBI_DENIED);
    CHECK(ASK(agent, CALL_RESUME, agent->id, 1).error == SBI_DENIED);

    CHECK(!ASK_THREAD(agent, 3, DO_STORE, AREA, 7).error);
    CHECK(ASK_THREAD(agent, 2, DO_LOAD, AREA).value == 7);

    /* A fence brings one thread's unmapping to another. */
    watch_on_own_hart(agent, 1);
    CHECK(monitor_call(CALL_RESUME, agent->id, 1).error);
    CHECK(destroy(agent) == SBI_INVALID_STATE);
    ASK(agent, DO_UNMAP, AREA);
    pass_time(50);
    CHECK(result_of(agent, 1).error == NO_REPLY);
    CHECK(!ASK(agent, CALL_FENCE).error);
    join_hart(1);
    CHECK(result_of(agent, 1).error == CAUSE_STORE_PAGE_FAULT);

    /* The host may end a live enclave, and then hears no more of it. */
    CHECK(!destroy(agent));
    agent = new_agent();
    ASK(agent, DO_START, 1);
    CHECK(!destroy(agent) && ready() == 0);
}

void scenario_exit_of_all(void) {
    struct agent *agent = with_threads(AGENT_THREADS);
    watch_on_own_hart(agent, 1);
    ORDER(agent, 2, DO_SPIN, NEVER);
    run_on(2, agent, 2);
    ORDER(agent, 3, CALL_WAIT);
    CHECK(run(agent, 3).value == WAITS_UNTIL(NEVER));
    pass_time(100);

    ORDER(agent, 0, CALL_EXIT, 42);
    CHECK(run(agent, 0).value == STOP_EXITED);
    CHECK(join_hart(1).value == STOP_EXITED && join_hart(2).value == STOP_EXITED);
    CHECK(ready() == (agent->id << 16 | 3) && ready() == 0);
    for (u64 thread = 0; thread < AGENT_THREADS; thread++)
        CHECK(run(agent, thread).error);
    CHECK(!destroy(agent));
}

void scenario_interrupts(void) {
    struct agent *agent = with_threads(3);
    watch_on_own_hart(agent, 1);
    CHECK(!ASK(agent, CALL_INTERRUPT, 1).error);
    join_hart(1);
    CHECK(result_of(agent, 1).error == (long)CAUSE_INTERRUPT && ready() == 0);

    /* It is held while the runtime runs, and comes once. */
    ASK(agent, CALL_INTERRUPT, 1);
    ASK(agent, CALL_INTERRUPT, 1);
    CHECK(ready() == 0 && !ASK_THREAD(agent, 1, DO_SPIN, now() + 20).error);
    CHECK(ASK_THREAD(agent, 1, DO_WATCH, AREA).error == (long)CAUSE_INTERRUPT);
    ASK_THREAD(agent, 1, CALL_INTERRUPT, 1);
    CHECK(ASK_THREAD(agent, 1, CALL_WAIT).error == SBI_OK);

    /* Waking a waiting thread announces it once, and uses the interrupt up. */
    for (int round = 0; round < 2; round++) {
        ORDER(agent, 1, CALL_WAIT);
        CHECK(run(agent, 1).value == WAITS_UNTIL(NEVER) && ready() == 0);
        ASK(agent, CALL_INTERRUPT, 1);
        ASK(agent, CALL_INTERRUPT, 1);
        CHECK(ready() == (agent->id << 16 | 1) && ready() == 0);
        CHECK(run(agent, 1).value == STOP_PAUSED && !result_of(agent, 1).error);
    }

    /* The host is interrupted for that, even on a hart that the enclave is not on. */
    ORDER(agent, 0, CALL_WAIT);
    run(agent, 0);
    take_host_interrupt();
    ORDER(agent, 2, CALL_EXIT);
    run_on(2, agent, 2);
    join_hart(2);
    CHECK(take_host_interrupt() && ready() == agent->id << 16);
}

void scenario_timers(void) {
    struct agent *agent = with_threads(1);
    u64 deadline = now() + 200;
    ASK(agent, CALL_SET_TIMER, deadline);
    CHECK(ASK(agent, DO_WATCH, AREA).error == (long)CAUSE_INTERRUPT);
    CHECK(now() >= deadline && now() < deadline + 50);

    deadline = now() + 100;
    ASK(agent, CALL_SET_TIMER, deadline);
    pass_time(150);
    CHECK(ASK(agent, DO_WATCH, AREA).error == (long)CAUSE_INTERRUPT);

    deadline = now() + 100;
    ASK(agent, CALL_SET_TIMER, deadline);
    ORDER(agent, 0, CALL_WAIT);
    CHECK(run(agent, 0).value == WAITS_UNTIL(deadline));
    pass_time(150);
    CHECK(run(agent, 0).value == STOP_PAUSED);

    ASK(agent, CALL_SET_TIMER, now() + 100);
    ASK(agent, CALL_SET_TIMER, NEVER);
    pass_time(150);
    ORDER(agent, 0, CALL_WAIT);
    CHECK(run(agent, 0).value == WAITS_UNTIL(NEVER));
}

void scenario_host_timer(void) {
    struct agent *agent = with_threads(1);
    csr_write(sie, HOST_TIMER_INTERRUPT);
    u64 deadline = now() + 200;
    set_host_timer(deadline);
    for (u64 pending = 0; !(pending & HOST_TIMER_INTERRUPT); pending = csr_read(sip))
        wait_for_interrupt();
    CHECK(now() >= deadline && now() < deadline + 20);
    CHECK(ASK(agent, DO_WATCH, AREA).error == NO_REPLY); /* it is still pending */

    deadline = now() + 200;
    set_host_timer(deadline);
    CHECK(!(csr_read(sip) & HOST_TIMER_INTERRUPT));
    CHECK(run(agent, 0).value == STOP_PAUSED && csr_read(sip) & HOST_TIMER_INTERRUPT);
    CHECK(now() >= deadline && now() < deadline + 20);

    /* Pending and masked, it stops nothing. And it outlasts a stay in an enclave. */
    csr_write(sie, 0);
    agent = new_agent();
    CHECK(!ASK(agent, DO_SPIN, now() + 50).error && csr_read(sip) & HOST_TIMER_INTERRUPT);
    set_host_timer(now() + 200);
    CHECK(!ASK(agent, DO_SPIN, now() + 50).error && !(csr_read(sip) & HOST_TIMER_INTERRUPT));
    pass_time(200);
    CHECK(csr_read(sip) & HOST_TIMER_INTERRUPT);
}

/* For the user port. */
void scenario_spaces(void) {
    struct agent *agent = new_agent();
    u64 first = grow(agent, AREA), second = ASK(agent, CALL_ALLOCATE).value;
    u64 space = ASK(agent, CALL_NEW_SPACE).value;
    ASK(agent, DO_STORE, AREA, 1);
    CHECK(!ASK(agent, CALL_MAP, AREA, second, PAGE_SIZE, PROT_ALL, space).error);
    CHECK(ASK(agent, CALL_LOOKUP, AREA, space).value == second + 12);
    CHECK(ASK(agent, CALL_LOOKUP, AREA, 0).value == first + 21);
    CHECK(!ASK(agent, CALL_SWITCH_SPACE, space).error && !ASK(agent, DO_STORE, AREA, 2).error);
    add_thread(agent, 1);
    CHECK(!ASK(agent, CALL_SWITCH_SPACE, 0).error && ASK(agent, DO_LOAD, AREA).value == 1);
    CHECK(ASK_THREAD(agent, 1, DO_LOAD, AREA).value == 2);
    CHECK(ASK(agent, CALL_FREE_SPACE, space).error == SBI_INVALID_STATE);
    CHECK(!ASK(agent, CALL_UNMAP, AREA, space).error);
    CHECK(ASK_THREAD(agent, 1, DO_LOAD, AREA).error == CAUSE_LOAD_PAGE_FAULT);
    ASK_THREAD(agent, 1, CALL_SWITCH_SPACE, 0);
    CHECK(!ASK(agent, CALL_FREE_SPACE, space).error && ASK(agent, CALL_FREE_SPACE, 0).error);

    const u64 unknown[] = {space, MAX_SPACES, -1UL};
    for (const u64 *bad = unknown; bad < unknown + COUNT_OF(unknown); bad++) {
        CHECK(ASK(agent, CALL_MAP, AREA, second, PAGE_SIZE, PROT_ALL, *bad).error);
        CHECK(ASK(agent, CALL_UNMAP, AREA, *bad).error);
        CHECK(ASK(agent, CALL_LOOKUP, AREA, *bad).error);
        CHECK(ASK(agent, CALL_SWITCH_SPACE, *bad).error);
        CHECK(ASK(agent, CALL_FREE_SPACE, *bad).error);
    }
    for (space = 1; space < MAX_SPACES; space++)
        CHECK(ASK(agent, CALL_NEW_SPACE).value == space);
    CHECK(ASK(agent, CALL_NEW_SPACE).error == SBI_FAILED);

    /* Threads that add tables at once each get their own. */
    add_thread(agent, 2);
    add_thread(agent, 3);
    for (u64 thread = 1; thread < AGENT_THREADS; thread++) {
        ORDER(agent, thread, DO_REMAP, 2 * AREA + thread * 128 * MEGAPAGE_SIZE, second, 100);
        run_on(thread, agent, thread);
    }
    for (u64 thread = 1; thread < AGENT_THREADS; thread++) {
        join_hart(thread);
        CHECK(!result_of(agent, thread).error && result_of(agent, thread).value == 0);
    }
}

/* More chunks than PMP holds, and some granted while the others run. */
void scenario_threads_share_chunks(void) {
    const u64 chunks = 10, rounds = 40;
    struct agent *agent = with_threads(AGENT_THREADS);
    for (u64 count = 1; count <= chunks; count++) {
        for (u64 thread = 1; thread < AGENT_THREADS; thread++) {
            ORDER(agent, thread, DO_COUNT, AREA, count, rounds);
            run_on(thread, agent, thread);
        }
        grow(agent, AREA + count * MEGAPAGE_SIZE);
        for (u64 thread = 1; thread < AGENT_THREADS; thread++)
            CHECK(join_hart(thread).value == STOP_PAUSED && !result_of(agent, thread).error);
    }
    for (u64 index = 0; index < chunks; index++)
        CHECK(ASK(agent, DO_LOAD, AREA + index * MEGAPAGE_SIZE).value ==
              (AGENT_THREADS - 1) * rounds * (chunks - index));
}
