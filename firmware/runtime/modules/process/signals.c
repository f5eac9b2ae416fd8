/* The queues of signals: a thread's own, and its process's. */
#include "runtime/modules/process/family.h"

#define STOP_SIGNALS (bit_of(SIGSTOP) | bit_of(SIGTSTP) | bit_of(SIGTTIN) | bit_of(SIGTTOU))
#define FAULT_SIGNALS                                                                              \
    (bit_of(SIGSEGV) | bit_of(SIGBUS) | bit_of(SIGILL) | bit_of(SIGTRAP) | bit_of(SIGFPE) |        \
     bit_of(SIGSYS))

struct queue {
    struct tree *signals;
    u64 *pending;
};

static u64 queued_count;

static struct queue queue_of(struct process *process, struct thread *thread) {
    return thread ? (struct queue){&thread->signals, &thread->pending_signals}
                  : (struct queue){&process->family->signals, &process->pending_signals};
}

bool is_stop_signal(u64 signal) { return bit_of(signal) & STOP_SIGNALS; }

bool is_ignored(const struct process *process, u64 signal) {
    u64 handler = action_for(process, signal)->handler;
    bool harmless =
        signal == SIGCHLD || signal == SIGCONT || signal == SIGURG || signal == SIGWINCH;
    return handler == SIG_IGN || (handler == SIG_DFL && harmless);
}

void withdraw_signal(struct process *process, struct thread *thread, struct queued_signal *queued) {
    struct queue queue = queue_of(process, thread);
    tree_remove(queue.signals, &queued->node);
    if (!tree_at(queue.signals, queued->info.signal))
        *queue.pending &= ~bit_of(queued->info.signal);
    if (!queued->timer) {
        queued_count--;
        release(queued, sizeof *queued);
    }
}

void discard_signals(struct process *process, struct thread *thread, u64 set) {
    struct queue queue = queue_of(process, thread);
    if (!(*queue.pending & set))
        return;
    each_member(struct queued_signal, queued, queue.signals, node) {
        if (bit_of(queued->info.signal) & set)
            withdraw_signal(process, thread, queued);
    }
}

void discard_everywhere(struct process *process, u64 set) {
    discard_signals(process, NULL, set);
    each_thread_of(process, thread) discard_signals(process, thread, set);
}

void interrupt_thread(struct thread *thread) {
    if (thread->state == THREAD_BLOCKED)
        thread_ready(thread);
    else if (thread->state == THREAD_RUNNING)
        interrupt_hart_of(thread);
}

/* As under Linux, the first thread takes a signal of its process's unless it blocks that. */
static void alert_threads(struct process *process, u64 set) {
    each_thread_of(process, thread) {
        if (!set)
            return;
        if (thread->killed || !(set & ~thread->blocked_signals))
            continue;
        set &= thread->blocked_signals;
        thread->alerted = true;
        interrupt_thread(thread);
    }
}

void hand_out_signals(u64 set) {
    set &= current->process->pending_signals;
    current->alerted |= !!(set & ~current->blocked_signals);
    alert_threads(current->process, current->killed ? set : set & current->blocked_signals);
}

/* Carries out what happens as a signal is sent. Gives whether it is then to be queued. */
static bool prepare(struct process *process, const struct thread *thread, int signal) {
    thread = thread ?: first_thread(process);
    if (!thread || process->family->ending)
        return false;
    if (signal == SIGKILL) {
        end_process(process, SIGKILL);
        return false;
    }
    if (is_stop_signal(signal))
        discard_everywhere(process, bit_of(SIGCONT));
    if (signal == SIGCONT) {
        discard_everywhere(process, STOP_SIGNALS);
        continue_process(process);
    }
    return thread->blocked_signals & bit_of(signal) || thread->tracer_id ||
           !is_ignored(process, signal);
}

static void enqueue(struct process *process, struct thread *thread, struct queued_signal *queued) {
    struct queue queue = queue_of(process, thread);
    u64 bit = bit_of(queued->info.signal);
    tree_insert(queue.signals, &queued->node, queued->info.signal);
    *queue.pending |= bit;
    if (!thread)
        alert_threads(process, bit);
    else if (!(thread->blocked_signals & bit))
        interrupt_thread(thread);
    wake((u64)&process->family->signals);
    tell_signalfds(queued->info.signal);
}

void send_queued(struct process *process, struct thread *thread, struct queued_signal *queued) {
    if (prepare(process, thread, queued->info.signal))
        enqueue(process, thread, queued);
}

long send_signal(struct process *process, struct thread *thread, struct signal_info info) {
    if (!prepare(process, thread, info.signal))
        return 0;
    bool is_full = queued_count >= process->limits[RLIMIT_SIGPENDING].soft || !memory_left();
    if (is_full && info.signal >= SIGRTMIN && info.code != SI_USER)
        return -EAGAIN;
    if ((is_full || info.signal < SIGRTMIN) &&
        *queue_of(process, thread).pending & bit_of(info.signal))
        return 0;
    struct queued_signal *queued = allocate(sizeof *queued);
    queued->info = info;
    queued_count++;
    enqueue(process, thread, queued);
    return 0;
}

void send_from_kernel(struct process *process, int signal) {
    send_signal(process, NULL, (struct signal_info){signal, .code = SI_KERNEL});
}

bool take_signal(u64 set, struct signal_info *info) {
    struct thread *thread = current->pending_signals & set ? current : NULL;
    struct queue queue = queue_of(current->process, thread);
    set &= *queue.pending;
    if (!set)
        return false;
    set = set & FAULT_SIGNALS ?: set;
    struct queued_signal *queued =
        MEMBER_AT(tree_at(queue.signals, __builtin_ctzl(set) + 1), struct queued_signal, node);
    *info = queued->info;
    if (queued->timer)
        queued->timer->last_overrun = info->overrun;
    withdraw_signal(current->process, thread, queued);
    return true;
}
