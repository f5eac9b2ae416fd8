/* Sending, blocking and waiting for signals. */
#include "runtime/modules/process/family.h"

#define KNOWN_FLAGS                                                                                \
    (SA_NOCLDSTOP | SA_NOCLDWAIT | SA_SIGINFO | SA_EXPOSE_TAGBITS | SA_ONSTACK | SA_RESTART |      \
     SA_NODEFER | SA_RESETHAND)

/* Retained for the extras module, since every use here is inlined. */
[[gnu::retain]] long write_signal_info(u64 address, const struct signal_info *info) {
    struct {
        struct signal_info info;
        u8 rest[SIGINFO_SIZE - sizeof *info];
    } whole = {.info = *info};
    return copy_out_if_asked(address, &whole, sizeof whole);
}

static long send_checked(struct process *process, struct thread *thread, struct signal_info info) {
    if (!process || (u32)info.signal > SIGNALS)
        return process ? -EINVAL : -ESRCH;
    return info.signal ? send_signal(process, thread, info) : 0;
}

long send_from_program(struct process *process, struct thread *thread, u64 signal, int code) {
    return send_checked(process, thread,
                        (struct signal_info){signal, .code = code, .who = current->process->id});
}

/* Only to itself may a thread pose as the kernel. */
long queue_from_program(struct process *process, struct thread *thread, u64 signal, u64 address) {
    struct signal_info info;
    TRY(copy_in(&info, address, sizeof info));
    if ((info.code >= 0 || info.code == SI_TKILL) &&
        (thread ? thread != current : !process || process->id != current->id))
        return -EPERM;
    info.signal = signal;
    return send_checked(process, thread, info);
}

void signal_owner(int owner, int signal, long band, int descriptor) {
    enum { POLL_IN = 1, POLL_OUT, POLL_MSG, POLL_ERR, POLL_PRI, POLL_HUP };
    struct signal_info info = {signal,
                               .code = band & POLLERR   ? POLL_ERR
                                       : band & POLLHUP ? POLL_HUP
                                       : band & POLLMSG ? POLL_MSG
                                       : band & POLLIN  ? POLL_IN
                                       : band & POLLOUT ? POLL_OUT
                                       : band & POLLPRI ? POLL_PRI
                                                        : SI_KERNEL,
                               .address = band, .value = descriptor};
    if (owner > 0)
        send_checked(process_of(owner), NULL, info);
    each_in_group(family, -(u32)owner) send_checked(family->process, NULL, info);
}

void signal_queue(u32 process, int signal, u64 value) {
    enum { SI_MESGQ = -3 };
    struct signal_info info = {signal, .code = SI_MESGQ, .who = current->process->id,
                               .value = value};
    send_checked(process_of(process), NULL, info);
}

/* A thread's id stands for its process. */
static struct process *process_with(u32 id) {
    return thread_of(id) ? thread_of(id)->process : process_of(id);
}

SYSTEM_CALL(129, kill, u64 target, u64 signal) {
    int which = target;
    long result = -ESRCH;
    if (which == INIT_PROCESS || which == STARTING_PROCESS) /* they are outside the enclave */
        return (u32)signal ? privileged() : 0;
    if (which > 0)
        return send_from_program(process_with(which), NULL, signal, SI_USER);
    if (which == -1) {
        each_member(struct process, process, &processes, by_id) {
            if (process != current->process)
                result = send_from_program(process, NULL, signal, SI_USER);
        }
        return result;
    }
    each_in_group(family, which ? -(u32)which : current->process->group) result =
        send_from_program(family->process, NULL, signal, SI_USER);
    return result;
}

SYSTEM_CALL(130, tkill, u64 id, u64 signal) {
    struct thread *thread = thread_of(id);
    return (int)id <= 0
               ? -EINVAL
               : send_from_program(thread ? thread->process : NULL, thread, signal, SI_TKILL);
}

static long check_thread(int process, int id) {
    if (process <= 0 || id <= 0)
        return -EINVAL;
    return thread_of(id) && thread_of(id)->process->id == (u32)process ? 0 : -ESRCH;
}

SYSTEM_CALL(131, tgkill, u64 process, u64 id, u64 signal) {
    return check_thread(process, id) ?: sys_tkill(id, signal);
}

SYSTEM_CALL(138, rt_sigqueueinfo, u64 process, u64 signal, u64 address) {
    return queue_from_program(process_with(process), NULL, signal, address);
}

SYSTEM_CALL(240, rt_tgsigqueueinfo, u64 process, u64 id, u64 signal, u64 address) {
    return check_thread(process, id)
               ?: queue_from_program(process_of(process), thread_of(id), signal, address);
}

SYSTEM_CALL(134, rt_sigaction, u64 signal, u64 wanted, u64 previous, u64 set_size) {
    signal = (u32)signal;
    if (set_size != sizeof(u64) || signal - 1 >= SIGNALS ||
        (wanted && bit_of(signal) & UNBLOCKABLE))
        return -EINVAL;
    struct action *action = action_for(current->process, signal), before = *action;
    if (wanted) {
        TRY(copy_in(action, wanted, sizeof *action));
        action->flags &= KNOWN_FLAGS;
        action->mask &= ~UNBLOCKABLE;
    }
    if (wanted && is_ignored(current->process, signal))
        discard_everywhere(current->process, bit_of(signal));
    return copy_out_if_asked(previous, &before, sizeof before);
}

static long read_set(u64 *set, u64 address, u64 size) {
    return size == sizeof *set ? copy_in(set, address, size) : -EINVAL;
}

SYSTEM_CALL(135, rt_sigprocmask, u64 how, u64 wanted, u64 previous, u64 set_size) {
    u64 before = current->blocked_signals, set;
    if (wanted || set_size != sizeof set) {
        TRY(read_set(&set, wanted, set_size));
        const u64 results[] = {before | set, before & ~set, set};
        if ((u32)how >= COUNT_OF(results))
            return -EINVAL;
        block_signals(results[(u32)how]);
    }
    return copy_out_if_asked(previous, &before, sizeof before);
}

SYSTEM_CALL(136, rt_sigpending, u64 address, u64 size) {
    u64 set =
        (current->pending_signals | current->process->pending_signals) & current->blocked_signals;
    return size > sizeof set ? -EINVAL : copy_out(address, &set, size);
}

SYSTEM_CALL(133, rt_sigsuspend, u64 mask, u64 set_size) {
    TRY(read_set(&(u64){0}, mask, set_size) ?: mask_for_call(mask));
    thread_block(0);
    return BLOCKED_UNTIL_SIGNAL;
}

SYSTEM_CALL(137, rt_sigtimedwait, u64 wanted, u64 address, u64 timeout, u64 set_size) {
    u64 set;
    struct signal_info info;
    TRY(read_set(&set, wanted, set_size));
    bool expired = TRY(call_expires_after(timeout));
    if (take_signal(set & ~UNBLOCKABLE, &info))
        return write_signal_info(address, &info) ?: info.signal;
    if (expired)
        return -EAGAIN;
    thread_block((u64)&own_family()->signals);
    return BLOCKED_UNTIL_SIGNAL;
}
