/* The tracer's side: the requests that Linux has on RISC-V, where there is no single step. */
#include "runtime/modules/extras/tracing.h"

#define ECALL_SIZE 4

enum request {
    TRACEME,
    PEEKTEXT,
    PEEKDATA,
    POKETEXT = 4,
    POKEDATA,
    CONT = 7,
    KILL,
    ATTACH = 16,
    DETACH,
    SYSCALL = 24,
    SETOPTIONS = 0x4200,
    GETEVENTMSG,
    GETSIGINFO,
    SETSIGINFO,
    GETREGSET,
    SETREGSET,
    SEIZE,
    INTERRUPT,
    LISTEN,
    PEEKSIGINFO,
    GETSIGMASK,
    SETSIGMASK,
    GET_SYSCALL_INFO = 0x420e,
    GET_RSEQ_CONFIGURATION,
};

static long trace_me(void) {
    struct process *parent = current->process->parent;
    if (!parent) /* it is outside the enclave */
        return privileged();
    if (current->tracer_id || !may_inspect(first_thread(parent), current))
        return -EPERM;
    attach(current, parent, false, 0);
    return 0;
}

static long begin_tracing(struct thread *thread, bool seizes, u64 address, u64 options) {
    if (seizes && (address || options & ~(u64)TRACE_OPTIONS))
        return -EIO;
    if (thread->process == current->process || thread->tracer_id || thread->killed ||
        thread->process->family->flags & NOT_DUMPABLE || !may_inspect(current, thread))
        return -EPERM;
    struct tracee *tracee = attach(thread, current->process, seizes, seizes ? options : 0);
    if (thread->process->stopped)
        request_stop(tracee);
    return seizes ? 0
                  : send_signal(thread->process, thread,
                                (struct signal_info){SIGSTOP, .code = SI_KERNEL});
}

/* In the current space, whatever the protection of a private page, as a breakpoint needs. */
static long force_copy(u64 address, u8 *bytes, u64 size, bool writing) {
    const struct area *area = area_at(address);
    if (!area)
        return -EIO;
    u64 page = align_down(address, PAGE_SIZE), before = area->protection,
        wanted = writing ? PROT_WRITE : PROT_READ;
    bool lifts = !(before & wanted) && !area->never_writable && !(writing && area->shared);
    if (lifts)
        space_protect(page, page + PAGE_SIZE, before | wanted);
    long error = writing ? copy_out(address, bytes, size) : copy_in(bytes, address, size);
    if (lifts)
        space_protect(page, page + PAGE_SIZE, before);
    if (writing && before & PROT_EXEC)
        fence_code_everywhere();
    return error ? -EIO : 0;
}

static long copy_word(struct space *space, u64 address, u64 *word, bool writing) {
    struct space *own = space_visit(space);
    u64 first = in_one_page(address, sizeof *word);
    long error = force_copy(address, (u8 *)word, first, writing);
    if (!error && first < sizeof *word)
        error = force_copy(address + first, (u8 *)word + first, sizeof *word - first, writing);
    space_return(own);
    return error;
}

/* A call that waits is shown as about to start again. Moving the pc from there ends it. */
static long copy_registers(struct tracee *tracee, u64 set, u64 address, bool writing) {
    enum { NT_PRSTATUS = 1, NT_PRFPREG };
    struct thread *thread = tracee->thread;
    struct vector room;
    TRY(copy_in(&room, address, sizeof room));
    if ((set != NT_PRSTATUS && set != NT_PRFPREG) || room.size % sizeof(u64))
        return -EINVAL;
    void *registers = set == NT_PRSTATUS ? (void *)&thread->frame : thread->fp;
    room.size = min(room.size, set == NT_PRSTATUS ? sizeof thread->frame : sizeof thread->fp);
    bool restarts = thread->in_call && !tracee->abandons_call &&
                    (tracee->kind == AT_SIGNAL || tracee->kind == AT_JOB_STOP);
    u64 shown_pc = thread->frame.pc -= restarts ? ECALL_SIZE : 0;
    long error = writing ? copy_in(registers, room.buffer, room.size)
                         : copy_out(room.buffer, registers, room.size);
    tracee->abandons_call |= restarts && thread->frame.pc != shown_pc;
    thread->frame.pc += restarts && !tracee->abandons_call ? ECALL_SIZE : 0;
    return error ?: copy_out(address, &room, sizeof room);
}

static long describe_call(const struct tracee *tracee, u64 size, u64 address) {
    enum { LARGEST_ERRNO = 4095 };
    static const u8 sizes[] = {[AT_EVENT] = 24, [AT_ENTRY] = 80, [AT_EXIT] = 33, [AT_FILTER] = 84};
    const struct frame *frame = &tracee->thread->frame;
    bool is_told = tracee->kind == AT_FILTER ||
                   (tracee->kind <= AT_EXIT && tracee->options & MARKS_CALL_STOPS);
    struct {
        u32 kind, architecture;
        u64 pc, sp, words[8];
    } told = {is_told ? tracee->kind : AT_EVENT,
              AUDIT_ARCH_RISCV64,
              frame->pc,
              frame->sp,
              {frame->a[7], [7] = tracee->message}};
    memcpy(&told.words[1], frame->a, 6 * sizeof(u64));
    if (told.kind == AT_EXIT) {
        told.words[0] = frame->a[0];
        told.words[1] = frame->a[0] >= (u64)-LARGEST_ERRNO;
    }
    return copy_out(address, &told, min(size, sizes[told.kind])) ?: sizes[told.kind];
}

static long peek_signals(const struct thread *thread, u64 address, u64 buffer) {
    enum { SHARED = 1 };
    struct {
        u64 skipped;
        u32 flags;
        int most;
    } asked;
    long count = 0;
    TRY(copy_in(&asked, address, sizeof asked)
            ?: asked.flags > SHARED || asked.most < 0 ? -EINVAL
                                                      : 0);
    each_member(struct queued_signal, queued,
                asked.flags ? &thread->process->family->signals : &thread->signals, node) {
        if (asked.skipped)
            asked.skipped--;
        else if (count < asked.most)
            TRY(write_signal_info(buffer + count++ * SIGINFO_SIZE, &queued->info));
    }
    return count;
}

static long copy_mask(struct thread *thread, u64 size, u64 address, bool writing) {
    u64 *mask = thread->masks_for_call ? &thread->blocked_before : &thread->blocked_signals;
    TRY(size != sizeof *mask ? -EINVAL
        : writing            ? copy_in(mask, address, size)
                             : copy_out(address, mask, size));
    *mask &= ~UNBLOCKABLE;
    thread->alerted |= writing;
    return 0;
}

static long serve_stopped(struct tracee *tracee, enum request request, u64 address, u64 data) {
    struct thread *thread = tracee->thread;
    bool has_info = tracee->kind != AT_JOB_STOP || tracee->is_seized;
    u64 word;
    switch (request) {
    case PEEKTEXT:
    case PEEKDATA:
        return copy_word(thread->space, address, &word, false)
                   ?: copy_out(data, &word, sizeof word);
    case POKETEXT:
    case POKEDATA: return copy_word(thread->space, address, &data, true);
    case CONT:
    case SYSCALL:
    case DETACH:
        if (data > SIGNALS)
            return -EIO;
        tracee->stops_at_calls = request == SYSCALL;
        (request == DETACH ? detach : resume)(tracee, data);
        return 0;
    case LISTEN:
        if (!tracee->is_seized || tracee->kind != AT_JOB_STOP)
            return -EIO;
        tracee->is_listening = true;
        tracee->is_untold = false;
        if (tracee->has_job_stop)
            resume(tracee, 0);
        return 0;
    case SETOPTIONS:
        tracee->options = TRY(data & ~(u64)TRACE_OPTIONS ? -EINVAL : (long)data);
        return 0;
    case GETEVENTMSG: return copy_out(data, &tracee->message, sizeof tracee->message);
    case GETSIGINFO:
        return !has_info ? -EINVAL : data ? write_signal_info(data, &tracee->info) : -EFAULT;
    case SETSIGINFO: return has_info ? copy_in(&tracee->info, data, sizeof tracee->info) : -EINVAL;
    case GETREGSET:
    case SETREGSET: return copy_registers(tracee, address, data, request == SETREGSET);
    case PEEKSIGINFO: return peek_signals(thread, address, data);
    case GETSIGMASK:
    case SETSIGMASK: return copy_mask(thread, address, data, request == SETSIGMASK);
    case GET_SYSCALL_INFO: return describe_call(tracee, address, data);
    case GET_RSEQ_CONFIGURATION: {
        struct restartable told[2] = {thread->rseq.address ? thread->rseq : (struct restartable){}};
        const long size = sizeof *told + sizeof(u64); /* with flags, of which there are none */
        return copy_out(data, told, min(address, size)) ?: size;
    }
    default: return -EIO;
    }
}

SYSTEM_CALL(117, ptrace, u64 request, u64 id, u64 address, u64 data) {
    struct thread *thread = thread_of(id);
    need(MODULE_PROCESS);
    if (request == TRACEME)
        return trace_me();
    if (thread && (request == ATTACH || request == SEIZE))
        return begin_tracing(thread, request == SEIZE, address, data);
    if (!thread || thread->tracer_id != current->process->id)
        return -ESRCH;
    struct tracee *tracee = thread->tracee;
    if (request == KILL)
        return send_from_program(thread->process, NULL, SIGKILL, SI_USER);
    if (request == INTERRUPT && tracee->is_seized)
        request_stop(tracee);
    if (request == INTERRUPT)
        return tracee->is_seized ? 0 : -EIO;
    return thread->is_trapped && !tracee->is_listening
               ? serve_stopped(tracee, request, address, data)
               : -ESRCH;
}
