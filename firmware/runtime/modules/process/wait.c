/* What a parent hears of its children. */
#include "runtime/modules/process/family.h"

enum {
    WNOHANG = 1,
    WSTOPPED = 2,
    WEXITED = 4,
    WCONTINUED = 8,
    WNOWAIT = 0x1000000,
    WNOTHREAD = 0x20000000,
    WALL = 0x40000000,
};
#define WCLONE 0x80000000

enum kind { P_ALL, P_PID, P_PGID, P_PIDFD };

struct wish {
    enum kind kind;
    u32 id, options;
};

static struct signal_info news_of(const struct process *child) {
    const struct family *family = child->family;
    const struct usage *usage = &child->usage;
    return (struct signal_info){SIGCHLD,
                                .code = family->state,
                                .who = child->id,
                                .value = family->state == CLD_CONTINUED ? SIGCONT
                                         : family->state == CLD_KILLED  ? family->status
                                                                        : family->status >> 8,
                                .user_time = hundredths(usage->user.ticks),
                                .system_time = hundredths(usage->total.ticks - usage->user.ticks)};
}

void tell_parent(struct process *process, enum child_news news, int status) {
    struct family *family = process->family;
    struct process *parent = process->parent;
    bool ended = has_ended(process);
    family->state = news;
    family->status = status;
    if (!parent) {
        if (ended)
            reap(process);
        return;
    }
    tree_remove(&parent->family->news, &family->in_news);
    tree_insert(&parent->family->news, &family->in_news, process->id);
    const struct action *action = action_for(parent, SIGCHLD);
    struct signal_info info = news_of(process);
    info.signal = ended ? family->exit_signal : action->flags & SA_NOCLDSTOP ? 0 : SIGCHLD;
    bool unwanted = info.signal == SIGCHLD && action->handler == SIG_IGN;
    if (info.signal && info.signal <= SIGNALS && !unwanted)
        send_signal(parent, NULL, info);
    wake((u64)&parent->family->news);
    if (ended && info.signal == SIGCHLD && (unwanted || action->flags & SA_NOCLDWAIT))
        reap(process);
}

static bool is_meant(const struct family *child, struct wish wish) {
    return child->process->parent == current->process &&
           (wish.kind != P_PGID || child->process->group == wish.id) &&
           (wish.options & WALL || (child->exit_signal != SIGCHLD) == !!(wish.options & WCLONE)) &&
           (!(wish.options & WNOTHREAD) || child->creator == current->id ||
            !thread_of(child->creator)) &&
           (wish.options & WEXITED || !has_ended(child->process));
}

static bool has_news(const struct family *child, struct wish wish) {
    u32 option = child->state == CLD_STOPPED     ? WSTOPPED
                 : child->state == CLD_CONTINUED ? WCONTINUED
                                                 : WEXITED;
    return child->in_news.height && wish.options & option && is_meant(child, wish);
}

/* Gives whether any child is meant. */
static bool find_news(struct wish wish, struct process **found) {
    if (wish.kind == P_PID) {
        struct process *child = process_of(wish.id);
        *found = child && has_news(child->family, wish) ? child : NULL;
        return child && is_meant(child->family, wish);
    }
    each_member(struct family, child, &own_family()->news, in_news) {
        if (has_news(child, wish))
            return (*found = child->process);
    }
    each_member(struct family, child, &own_family()->children, in_parent) {
        if (is_meant(child, wish))
            return true;
    }
    return false;
}

/* Gives the child's id, 0 if there is no news, or what the call has to give. */
static long wait_for(struct wish wish, struct signal_info *info, int *status, u64 usage_address) {
    struct process *child = NULL;
    if (!find_news(wish, &child))
        return -ECHILD;
    if (!child)
        return wish.options & WNOHANG ? 0 : thread_block((u64)&own_family()->news);
    *info = news_of(child);
    *status = child->family->status;
    struct usage usage = usage_of(child);
    usage_add(&usage, &child->children_usage);
    if (!(wish.options & WNOWAIT) && has_ended(child)) {
        usage_add(&current->process->children_usage, &usage);
        reap(child);
    } else if (!(wish.options & WNOWAIT)) {
        tree_remove(&own_family()->news, &child->family->in_news);
    }
    return write_usage(usage_address, &usage) ?: info->who;
}

#define COMMON_OPTIONS (WNOHANG | WSTOPPED | WCONTINUED | WNOTHREAD | WALL | WCLONE)

SYSTEM_CALL(260, wait4, u64 target, u64 address, u64 options, u64 usage) {
    int which = target, status;
    if ((u32)options & ~COMMON_OPTIONS)
        return -EINVAL;
    struct wish wish = {which > 0     ? P_PID
                        : which == -1 ? P_ALL
                                      : P_PGID,
                        which > 0 ? (u32)which : -(u32)which ?: current->process->group,
                        options | WEXITED};
    long id = TRY(wait_for(wish, &(struct signal_info){0}, &status, usage));
    return id ? copy_out_if_asked(address, &status, sizeof status) ?: id : 0;
}

SYSTEM_CALL(95, waitid, u64 kind, u64 id, u64 address, u64 options, u64 usage) {
    struct wish wish = {(u32)kind, id, options};
    if (wish.options & ~(COMMON_OPTIONS | WEXITED | WNOWAIT) ||
        !(options & (WEXITED | WSTOPPED | WCONTINUED)) || wish.kind > P_PIDFD ||
        (wish.kind != P_ALL && (int)id < (wish.kind == P_PID)))
        return -EINVAL;
    bool waits = true;
    if (wish.kind == P_PIDFD)
        wish = (struct wish){P_PID, TRY(pidfd_target(id, &waits)), options};
    wish.id = wish.id ?: current->process->group;
    struct signal_info info = {0};
    long result = wait_for(wish, &info, &(int){0}, usage);
    TRY(result == BLOCKED && !waits ? -EAGAIN : result);
    return copy_out_if_asked(address, &info, offsetof(struct signal_info, value) + sizeof(int));
}
