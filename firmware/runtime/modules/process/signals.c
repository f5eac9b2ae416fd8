/* Sending, blocking and waiting for signals. Each is pending or not; none is queued. */
#include "runtime/modules/process/family.h"

enum { FROM_KILL = 0, FROM_TKILL = -6 };

/* There is no job control, so the signals for it do nothing. */
bool is_ignored(const struct family *family, u64 signal) {
    u64 handler = family->actions[signal - 1].handler;
    bool harmless = (signal >= SIGCHLD && signal <= SIGURG) || signal == SIGWINCH;
    return handler == SIG_IGN || (handler == SIG_DFL && harmless);
}

void forget_handlers(struct family *family) {
    for (struct action *action = family->actions; action < family->actions + SIGNALS; action++)
        *action = (struct action){.handler = action->handler == SIG_IGN};
}

void rouse(struct thread *thread) {
    if (thread->state == THREAD_BLOCKED)
        thread_ready(thread);
    else if (thread->state == THREAD_RUNNING)
        interrupt_hart_of(thread);
}

void send_signal(struct family *family, struct thread *thread, struct signal_info info) {
    u64 bit = bit_of(info.signal);
    struct thread *taker = NULL;
    for (struct thread *each = family->threads; each; each = each->sibling)
        if ((each == thread || !thread) && !(each->blocked_signals & bit) && !each->killed &&
            (!taker || taker != current))
            taker = each;
    if (!family->threads || (taker && is_ignored(family, info.signal)))
        return;
    *(thread ? &thread->pending_signals : &family->process->pending_signals) |= bit;
    family->infos[info.signal - 1] = info;
    if (taker)
        rouse(taker);
    wake((u64)family->infos);
}

const struct signal_info *take_signal(u64 set) {
    u64 *pending = current->pending_signals & set ? &current->pending_signals
                                                  : &current->process->pending_signals;
    for (u64 signal = 1; *pending & set; signal++) {
        if (*pending & set & bit_of(signal)) {
            *pending &= ~bit_of(signal);
            return &own_family()->infos[signal - 1];
        }
    }
    return NULL;
}

static long send_from_program(struct family *family, struct thread *thread, u64 signal, int code,
                              u64 value) {
    if (!family || (u32)signal > SIGNALS)
        return family ? -EINVAL : -ESRCH;
    if ((u32)signal)
        send_signal(family, thread,
                    (struct signal_info){signal, 0, code, current->process->id, value});
    return 0;
}

SYSTEM_CALL(129, kill, u64 target, u64 signal) {
    int which = target;
    if (which > 0)
        return send_from_program(family_of(which), NULL, signal, FROM_KILL, 0);
    long result = -ESRCH;
    for (struct family *family = families; family; family = family->next)
        if (which == -1 ? family != own_family()
                        : family->process->group == (which ? -(u32)which : current->process->group))
            result = send_from_program(family, NULL, signal, FROM_KILL, 0);
    return result;
}

SYSTEM_CALL(130, tkill, u64 id, u64 signal) {
    struct thread *thread = thread_of(id);
    return send_from_program(thread ? thread->process->family : NULL, thread, signal, FROM_TKILL,
                             0);
}

SYSTEM_CALL(131, tgkill, u64 process, u64 id, u64 signal) {
    return thread_of(id) && thread_of(id)->process->id == (u32)process ? sys_tkill(id, signal)
                                                                       : -ESRCH;
}

SYSTEM_CALL(138, rt_sigqueueinfo, u64 process, u64 signal, u64 address) {
    struct signal_info info;
    return copy_in(&info, address, sizeof info)
               ?: send_from_program(family_of(process), NULL, signal, info.code, info.value);
}

SYSTEM_CALL(134, rt_sigaction, u64 signal, u64 wanted, u64 previous) {
    signal = (u32)signal;
    if (signal - 1 >= SIGNALS || (wanted && (signal == SIGKILL || signal == SIGSTOP)))
        return -EINVAL;
    struct action *action = &own_family()->actions[signal - 1], before = *action;
    if (wanted)
        TRY(copy_in(action, wanted, sizeof *action));
    if (wanted && is_ignored(own_family(), signal)) {
        current->process->pending_signals &= ~bit_of(signal);
        current->pending_signals &= ~bit_of(signal);
    }
    return copy_out_if_asked(previous, &before, sizeof before);
}

SYSTEM_CALL(135, rt_sigprocmask, u64 how, u64 wanted, u64 previous) {
    u64 before = current->blocked_signals, set;
    if (wanted) {
        TRY(copy_in(&set, wanted, sizeof set));
        const u64 results[] = {before | set, before & ~set, set};
        if ((u32)how >= COUNT_OF(results))
            return -EINVAL;
        current->blocked_signals = results[(u32)how] & ~bit_of(SIGKILL);
    }
    return copy_out_if_asked(previous, &before, sizeof before);
}

SYSTEM_CALL(136, rt_sigpending, u64 address) {
    return copy_out(address, &(u64){current->pending_signals | current->process->pending_signals},
                    sizeof(u64));
}

SYSTEM_CALL(133, rt_sigsuspend, u64 mask) {
    TRY(mask ? mask_for_call(mask) : -EFAULT);
    thread_block(0);
    return BLOCKED_UNTIL_SIGNAL;
}

SYSTEM_CALL(137, rt_sigtimedwait, u64 wanted, u64 address, u64 timeout) {
    u64 set;
    TRY(copy_in(&set, wanted, sizeof set));
    const struct signal_info *info = take_signal(set & ~bit_of(SIGKILL));
    if (info)
        return copy_out_if_asked(address, info, sizeof *info) ?: info->signal;
    if (TRY(call_expires_after(timeout)))
        return -EAGAIN;
    thread_block((u64)own_family()->infos);
    return BLOCKED_UNTIL_SIGNAL;
}
