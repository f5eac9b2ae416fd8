/* The start and the end of the enclave, and each trap between. */
#include <stdarg.h>

#include "runtime/designs/design.h"
#include "runtime/files/descriptors.h"
#include "runtime/loading/modules.h"
#include "runtime/loading/ocalls.h"
#include "runtime/modules/extras/extras.h"
#include "runtime/ports/views.h"
#include "runtime/runtime.h"
#include "runtime/threads/threads.h"
#include "teesim/marks.h"

struct launch launch;
struct enclave_info enclave;
struct process first_process = {
    .id = FIRST_PROCESS, .group = STARTING_PROCESS, .session = STARTING_PROCESS};
struct tree processes;

static void measure(void) {
    static _Alignas(DIGEST_SIZE) u8 digest[DIGEST_SIZE];
    sha256(&launch, sizeof launch, digest);
    if (monitor_call(CALL_MEASURE, physical_address((u64)digest)).error && HOSTED)
        program_kill(SIGKILL, "the host altered its input: it is not what the image names");
}

static void read_part(struct object *object, struct extent extent, const u8 *digest,
                      const char *what) {
    struct measured part = {extent, {0}};
    memcpy(part.digest, digest, DIGEST_SIZE);
    read_measured(object, &part, what);
}

static void start_first_process(void) {
    limits_init();
    tree_insert(&processes, &first_process.by_id, FIRST_PROCESS);
    thread_ready(thread_new(&first_process, NULL, FIRST_PROCESS));
    schedule();
    current->context = allocate(sizeof *current->context);
    *current->context = (struct path_context){.users = 1, .umask = 022};
    open_standard_streams();

    struct object program = {0}, strings = {0};
    read_part(&program, launch.program, launch.program_digest, "the program");
    read_part(&strings, launch.strings, launch.strings_digest, "the program's arguments");
    long error = program_load(&program, &strings, launch.argument_count, launch.environment_count);
    if (error == -ENOMEM)
        program_kill(SIGKILL, "out of memory for the program's own segments");
    if (error)
        program_kill(SIGKILL, "the program or its interpreter cannot be loaded: error %lu", -error);
    pages_free(&program.pages);
    pages_free(&strings.pages);
    /* Starting the enclave is no part of the program's CPU time. */
    account_own_time();
    first_process.usage = current->usage = (struct usage){0};
    first_process.started = ticks_now();
}

[[gnu::weak]] void design_start(void) {}

void runtime_main(struct enclave_info info) {
    modules_init();
    enclave = info;
    design_start();
    read_input((u64)&launch, 0, sizeof launch);
    if (launch.verify || HOSTED)
        measure();
    harts_init();
    if (launch.makes_ocalls)
        ocalls_start();
    start_first_process();
    mark_phase(enclave.id, PHASE_RUN);
    port_run(&cpu->frame);
}

bool fill_secret(u8 *bytes, u64 size) {
    for (u64 done = 0; done < size; done += sizeof(u64)) {
        struct sbi_result word = monitor_call(CALL_RANDOM);
        if (word.error)
            return false;
        memcpy(bytes + done, &word.value, min(size - done, sizeof word.value));
    }
    return true;
}

/* A baseline has no monitor to ask, and no secrets from its host. */
void fill_random(u8 *bytes, u64 size) {
    if (launch.seed == NO_SEED && fill_secret(bytes, size))
        return;
    while (size--)
        *bytes++ = next_random(&launch.seed);
}

void program_exit(u64 code) {
    mark_phase(enclave.id, PHASE_DESTROY);
    if (hooks.hang_up)
        hooks.hang_up();
    static bool ending; /* since giving back the files may itself fail */
    if (launch.outputs.extent.size && !ending) {
        ending = true;
        need(MODULE_VFS);
        hooks.give_back_files();
    }
    for (;;)
        monitor_call(CALL_EXIT, code);
}

void program_kill(enum signal signal, const char *pattern, ...) {
    static _Alignas(256) char text[MESSAGE_SIZE]; /* in one page, and so in one record */
    va_list arguments;
    va_start(arguments, pattern);
    write_log(RECORD_FAILURE, (u64)text, format(text, pattern, arguments));
    va_end(arguments);
    program_exit(128 + signal);
}

void attend_to_events(void) {
    if (cpu->timer <= port_time())
        cpu->timer = NEVER;
    fire_timers(NULL);
    fire_cpu_timers();
    if (hooks.receive)
        hooks.receive();
}

long refuse(enum error error) {
    static u64 reported[SYSTEM_CALLS];
    u64 number = cpu->frame.a[7], *slot = &reported[number % COUNT_OF(reported)];
    if (*slot != ~number) /* complemented, so that an empty slot does not stand for call 0 */
        write_log(RECORD_UNKNOWN_CALL, (u64)&number, sizeof number);
    *slot = ~number;
    return -(long)error;
}

long privileged(void) { return refuse(EPERM); }

static void make_call(void) {
    u64 *argument = cpu->frame.a;
    if (current->filter && !current->retrying && !hooks.allows_call())
        return;
    system_call *serve = find_call(argument[7]);
    long result =
        serve ? serve(argument[0], argument[1], argument[2], argument[3], argument[4], argument[5])
              : refuse(ENOSYS);
    if (current->state == THREAD_GONE)
        return;
    if (result <= BLOCKED && result >= BLOCKED_THROUGH_SIGNALS) {
        current->retrying = true;
        if (signals_due(current))
            hooks.deliver_signal(result);
        else
            thread_sleep(current->awaited, current->deadline);
    } else if (current->in_call) { /* unless it replaced all the registers */
        argument[0] = result;
        end_call();
        end_mask_for_call();
    }
}

void end_call(void) {
    current->in_call = false;
    current->timeout.clock = NULL;
    if (current->held)
        file_let_go(current);
}

/* 0 for anything but a page fault. */
static u64 access_behind(u64 cause) {
    return cause == CAUSE_FETCH_PAGE_FAULT   ? PROT_EXEC
           : cause == CAUSE_LOAD_PAGE_FAULT  ? PROT_READ
           : cause == CAUSE_STORE_PAGE_FAULT ? PROT_WRITE
                                             : 0;
}

static void fault(u64 cause, u64 address) {
    u64 pc = cpu->frame.pc, access = access_behind(cause);
    enum signal signal = access                               ? space_fault(address, access)
                         : cause == CAUSE_ILLEGAL_INSTRUCTION ? SIGILL
                         : cause == CAUSE_BREAKPOINT          ? SIGTRAP
                                                              : SIGBUS;
    bool names_pc = signal == SIGILL || signal == SIGTRAP;
    if (!signal ||
        (hooks.takes_fault && hooks.takes_fault(signal, names_pc ? pc : address, access)))
        return;
    const char *verb = access == PROT_EXEC ? "execute" : access == PROT_READ ? "read" : "write";
    if (signal == SIGSEGV)
        program_kill(signal, "segmentation fault: cannot %s 0x%lx at pc 0x%lx", verb, address, pc);
    if (signal == SIGILL)
        program_kill(signal, "illegal instruction 0x%lx at pc 0x%lx", address, pc);
    if (signal == SIGTRAP)
        program_kill(signal, "breakpoint at pc 0x%lx", pc);
    if (cause == CAUSE_AUTHENTICATION)
        program_kill(signal, "bus error: 0x%lx failed authentication at pc 0x%lx", address, pc);
    if (access)
        program_kill(signal, "bus error: 0x%lx is past the end of a mapped file, at pc 0x%lx",
                     address, pc);
    program_kill(signal, "misaligned access to 0x%lx at pc 0x%lx", address, pc);
}

/* Gives whether it had to stop, or to do anything for its tracer. */
static bool hold_thread(void) {
    if (current->tracee)
        return extra_hooks.step_tracee();
    bool stops = current->process->stopped && !current->killed;
    if (stops)
        thread_sleep((u64)&current->process->stopped, NEVER);
    return stops;
}

/* Until the hart has a thread with nothing left to do here. */
static void settle(void) {
    for (;;) {
        schedule();
        if (current->process->may_be_held && hold_thread())
            continue;
        if (current->in_call && !current->killed)
            make_call();
        else if (current->killed || signals_due(current))
            hooks.deliver_signal(0);
        else if (current->rseq_is_due)
            restart_sequence();
        else
            return;
    }
}

void runtime_upcall(struct frame *frame, u64 cause, u64 address) {
    if (frame->pc >= RUNTIME_BASE && frame->sp >= RUNTIME_BASE) {
        if (HOSTED && access_behind(cause) && views_serve(address, access_behind(cause)))
            return;
        program_kill(SIGSEGV, "trap %lu on 0x%lx in the runtime, at pc 0x%lx", cause, address,
                     frame->pc);
    }
    runtime_lock((struct cpu *)frame);
    cpu->accounted.trap_cycle = port_cycle();
    if (cause == CAUSE_INTERRUPT) {
        attend_to_events();
    } else if (cause == CAUSE_USER_ECALL) {
        frame->pc += 4;
        current->in_call = true;
        current->retrying = false;
        current->progress = 0;
        current->deadline = NEVER;
    } else {
        fault(cause, address);
    }
    settle();
    plan_next_interrupt();
    cpu->accounted.runtime_cycles += port_cycle() - cpu->accounted.trap_cycle;
    runtime_unlock();
}
