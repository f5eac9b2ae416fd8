/* Filters that a thread puts on its own system calls, in classic BPF. */
#include "runtime/modules/process/family.h"

#define MOST_INSTRUCTIONS 4096
#define SCRATCH_WORDS 16

/* Read as signed, the least is the most severe. */
enum filter_action {
    KILL_PROCESS = (int)0x80000000,
    KILL_THREAD = 0,
    TRAP = 0x30000,
    FAIL = 0x50000,
    NOTIFY = 0x7fc00000,
    TRACE = 0x7ff00000,
    LOG = 0x7ffc0000,
    ALLOW = 0x7fff0000,
};

enum class { LOAD, LOAD_INDEX, STORE, STORE_INDEX, COMPUTE, JUMP, RETURN, MOVE };
enum {
    USES_INDEX = 8,
    RETURNS_RESULT = 0x10,
    FROM_CALL = 0x20,
    FROM_SCRATCH = 0x60,
    LENGTH = 0x80,
    TO_RESULT = 0x80
};
enum { ADD, SUBTRACT, MULTIPLY, DIVIDE, OR, AND, LEFT, RIGHT, NEGATE, XOR = 10 };
enum { ALWAYS, EQUAL, GREATER, AT_LEAST, ANY_SET };

struct instruction {
    u16 code;
    u8 if_true, if_false;
    u32 constant;
};

struct filter {
    u64 users, count;
    struct filter *earlier;
    struct instruction program[];
};

union call_data {
    struct {
        u32 number, architecture;
        u64 pc, arguments[6];
    };
    u32 words[16];
};

/* `left` is how many instructions follow it. */
static bool is_valid(struct instruction step, u32 left) {
    u32 kind = step.code & ~7, operation = step.code >> 4, constant = step.constant;
    switch (step.code & 7) {
    case LOAD:
        if (kind == FROM_CALL)
            return constant < sizeof(union call_data) && constant % 4 == 0;
        [[fallthrough]];
    case LOAD_INDEX:
        return !kind || kind == LENGTH || (kind == FROM_SCRATCH && constant < SCRATCH_WORDS);
    case STORE:
    case STORE_INDEX: return !kind && constant < SCRATCH_WORDS;
    case COMPUTE:
        return (operation <= NEGATE || operation == XOR) && (kind != DIVIDE << 4 || constant);
    case JUMP:
        return !kind ? constant < left
                     : operation - EQUAL < ANY_SET && max(step.if_true, step.if_false) < left;
    case RETURN: return !kind || kind == RETURNS_RESULT;
    default: return !kind || kind == TO_RESULT;
    }
}

static u32 compute(u32 operation, u32 left, u32 right) {
    const u32 results[] = {left + right,         left - right,         left * right,
                           left / (right ?: 1),  left | right,         left & right,
                           left << (right & 31), left >> (right & 31), -left,
                           [XOR] = left ^ right};
    return results[operation];
}

static u32 distance(struct instruction step, u32 left, u32 right) {
    const bool holds[] = {[EQUAL] = left == right, left > right, left >= right, left & right};
    return step.code == JUMP ? step.constant : holds[step.code >> 4] ? step.if_true : step.if_false;
}

static u32 run(const struct instruction *step, const union call_data *call) {
    for (u32 result = 0, index = 0, scratch[SCRATCH_WORDS] = {0};; step++) {
        u32 kind = step->code & ~7, constant = step->constant;
        u32 operand = kind & USES_INDEX ? index : constant;
        switch (step->code & 7) {
        case LOAD:
        case LOAD_INDEX:
            *(step->code & LOAD_INDEX ? &index : &result) =
                kind == FROM_CALL      ? call->words[constant / 4]
                : kind == FROM_SCRATCH ? scratch[constant]
                : kind == LENGTH       ? sizeof *call
                                       : constant;
            break;
        case STORE: scratch[constant] = result; break;
        case STORE_INDEX: scratch[constant] = index; break;
        case COMPUTE:
            if (kind >> 4 == DIVIDE && !operand)
                return KILL_THREAD;
            result = compute(kind >> 4, result, operand);
            break;
        case JUMP: step += distance(*step, result, operand); break;
        case RETURN: return kind ? result : constant;
        default: kind ? (result = index) : (index = result);
        }
    }
}

static enum filter_action action_in(u32 result) { return (int)(result & ~0xffff); }

static bool allows_call(void) {
    enum { SYS_SECCOMP = 1, LARGEST_ERRNO = 4095 };
    union call_data call = {
        .number = cpu->frame.a[7], .architecture = AUDIT_ARCH_RISCV64, .pc = cpu->frame.pc};
    memcpy(call.arguments, cpu->frame.a, sizeof call.arguments);
    u32 result = ALLOW;
    for (const struct filter *filter = current->filter; filter; filter = filter->earlier) {
        u32 own = run(filter->program, &call);
        result = action_in(own) < action_in(result) ? own : result;
    }
    enum filter_action action = action_in(result);
    if (action == ALLOW || action == LOG)
        return true;
    long stops = action == TRACE && current->tracee ? extra_hooks.filter_traces(result) : -ENOSYS;
    if (stops >= 0)
        return !stops;
    end_call();
    if (action == FAIL || action == NOTIFY || action == TRACE)
        cpu->frame.a[0] = action == FAIL ? -min((u16)result, LARGEST_ERRNO) : (u64)-ENOSYS;
    else if (action == TRAP)
        (current->tracee ? extra_hooks.force_on_tracee : force_signal)(
            &(struct signal_info){SIGSYS, (u16)result, SYS_SECCOMP, .address = call.pc,
                                  .value = (u64)call.architecture << 32 | call.number});
    else if (action == KILL_THREAD && current->process->threads.count > 1)
        end_current_thread();
    else
        die_of(current->is_strict ? SIGKILL : SIGSYS, false);
    return false;
}

static u64 size_for(u64 count) {
    return sizeof(struct filter) + count * sizeof(struct instruction);
}

void set_filter(struct thread *thread, struct filter *filter) {
    struct filter *old = thread->filter;
    thread->filter = filter;
    if (filter)
        filter->users++;
    for (struct filter *earlier; old && --old->users == 0; old = earlier) {
        earlier = old->earlier;
        release(old, size_for(old->count));
    }
}

static long add_filter(const struct instruction *program, u64 count) {
    struct filter *filter = try_allocate(size_for(count));
    if (!filter)
        return -ENOMEM;
    *filter = (struct filter){1, count, current->filter};
    memcpy(filter->program, program, count * sizeof *program);
    bool valid = (filter->program[count - 1].code & 7) == RETURN;
    for (u64 index = 0; index < count; index++)
        valid &= is_valid(filter->program[index], count - 1 - index);
    if (!valid) {
        release(filter, size_for(count));
        return -EINVAL;
    }
    current->filter = filter;
    hooks.allows_call = allows_call;
    return 0;
}

/* Only read(), write(), exit() and rt_sigreturn() are left. */
static long become_strict(void) {
    enum { IS = JUMP | EQUAL << 4 };
    static const struct instruction program[] = {{LOAD | FROM_CALL, 0, 0, 0},
                                                 {IS, 4, 0, 63},
                                                 {IS, 3, 0, 64},
                                                 {IS, 2, 0, 93},
                                                 {IS, 1, 0, 139},
                                                 {RETURN, 0, 0, KILL_THREAD},
                                                 {RETURN, 0, 0, ALLOW}};
    TRY(current->filter ? -EINVAL : add_filter(program, COUNT_OF(program)));
    current->is_strict = true;
    return 0;
}

/* One that has a filter which the current thread lacks, or NULL. */
static const struct thread *thread_apart(void) {
    each_thread_of(current->process, thread) {
        const struct filter *filter = current->filter;
        while (filter && filter != thread->filter)
            filter = filter->earlier;
        if (filter != thread->filter)
            return thread;
    }
    return NULL;
}

static long take_filter(u64 address, u32 flags) {
    enum { ALL_THREADS = 1, LOGS = 2, MAY_SPECULATE = 4, NEW_LISTENER = 8, FAILS_BY_ERRNO = 16 };
    struct {
        u16 count;
        const struct instruction *program;
    } asked;
    if (flags & ~(ALL_THREADS | LOGS | MAY_SPECULATE | FAILS_BY_ERRNO))
        return address && flags & NEW_LISTENER ? refuse(EINVAL) : -EINVAL;
    TRY(copy_in(&asked, address, sizeof asked));
    if (!asked.count || asked.count > MOST_INSTRUCTIONS)
        return -EINVAL;
    if (!(own_family()->flags & NO_NEW_PRIVILEGES))
        return refuse(EACCES);
    if (!space_touch((u64)asked.program, asked.count * sizeof *asked.program, PROT_READ))
        return -EFAULT;
    if (flags & ALL_THREADS && thread_apart())
        return flags & FAILS_BY_ERRNO ? -ESRCH : (long)thread_apart()->id;
    TRY(add_filter(asked.program, asked.count));
    if (flags & ALL_THREADS)
        each_thread_of(current->process, thread) set_filter(thread, current->filter);
    return 0;
}

long set_seccomp(u64 operation, u64 flags, u64 address) {
    enum { STRICT, FILTER, IS_AVAILABLE };
    if ((u32)operation == FILTER)
        return take_filter(address, flags);
    if ((u32)flags || (u32)operation > IS_AVAILABLE)
        return -EINVAL;
    if ((u32)operation == STRICT)
        return address ? -EINVAL : become_strict();
    enum filter_action asked;
    TRY(copy_in(&asked, address, sizeof asked));
    return asked == KILL_PROCESS || asked == KILL_THREAD || asked == TRAP || asked == FAIL ||
                   asked == TRACE || asked == LOG || asked == ALLOW
               ? 0
               : -EOPNOTSUPP;
}
ALSO_SERVES(set_seccomp, 277, seccomp);
