/* Which lines the tweak cache's evictions flush, seen from how long loads take. */
#include "sealing.h"

static void use_session(u64 session) { csr_write(RVAS_MACHINE_RANGE + RVAS_SID0, session); }

static void prepare(u64 session, u64 line) {
    static const u64 zero;
    use_session(session);
    seal(MACHINE, AS_ENCLAVE, FRAMES + line * LINE, &zero, 8);
}

[[gnu::noinline]] static u64 load_cycles(u64 session, u64 line) {
    use_session(session);
    const u64 start = csr_read(mcycle);
    OVERRIDDEN(MACHINE, AS_ENCLAVE, 0, "ld t1, (%[to])", FRAMES + line * LINE, 0, 0);
    return csr_read(mcycle) - start;
}

/* Session 0 loads two lines. Other sessions, whose step is the CPU key, then load one each, until
 * the first of those two misses. Its hits in between must not keep it. */
void test(void) {
    const u64 sessions = 6, step = csr_read(RVAS_CPU_KEY);
    csr_write(RVAS_MACHINE_RANGE, FRAMES);
    for (u64 line = 0; line < 2 * sessions; line++)
        prepare(line / 2 * step, line);
    load_cycles(0, 0);
    load_cycles(0, 1);
    const u64 hit = load_cycles(0, 1), slack = 10;
    u64 session = 1;
    for (; session < sessions; session++) {
        load_cycles(session * step, 2 * session);
        if (load_cycles(0, 0) > hit + slack)
            break;
    }
    report("sessions_held", session);
    report("second_line_flushed", load_cycles(0, 1) > hit + slack);
}
