/* Processes beyond the first, threads beyond one, and signals. */
#pragma once

#include "runtime/files/descriptors.h"
#include "runtime/loading/modules.h"
#include "runtime/modules/extras/extras.h"

#define AUDIT_ARCH_RISCV64 0xc00000f3

enum {
    CLONE_SIGNAL = 0xff,
    CLONE_NEWTIME = 0x80, /* only for clone3() and unshare() */
    CLONE_VM = 0x100,
    CLONE_FS = 0x200,
    CLONE_FILES = 0x400,
    CLONE_SIGHAND = 0x800,
    CLONE_PIDFD = 0x1000,
    CLONE_PTRACE = 0x2000,
    CLONE_VFORK = 0x4000,
    CLONE_PARENT = 0x8000,
    CLONE_THREAD = 0x10000,
    CLONE_SYSVSEM = 0x40000,
    CLONE_SETTLS = 0x80000,
    CLONE_PARENT_SETTID = 0x100000,
    CLONE_CHILD_CLEARTID = 0x200000,
    CLONE_DETACHED = 0x400000,
    CLONE_UNTRACED = 0x800000,
    CLONE_CHILD_SETTID = 0x1000000,
    CLONE_NAMESPACES = 0x7e020000 | CLONE_NEWTIME,
};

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

enum id_kind { P_ALL, P_PID, P_PGID, P_PIDFD };

/* Whom wait() is about. */
struct selection {
    enum id_kind kind;
    u32 id, options;
};

enum { SIG_DFL, SIG_IGN };
enum {
    SA_NOCLDSTOP = 1,
    SA_NOCLDWAIT = 2,
    SA_SIGINFO = 4,
    SA_EXPOSE_TAGBITS = 0x800,
    SA_ONSTACK = 0x8000000,
    SA_RESTART = 0x10000000,
    SA_NODEFER = 0x40000000
};
#define SA_RESETHAND 0x80000000

struct action {
    u64 handler, flags, mask;
};

struct actions {
    u64 users;
    struct action of[SIGNALS]; /* from signal 1 */
};

enum signal_code { SI_TKILL = -6, SI_TIMER = -2, SI_USER = 0, SI_KERNEL = 0x80 };
enum child_event { NO_EVENT, CLD_EXITED, CLD_KILLED, CLD_STOPPED = 5, CLD_CONTINUED };

#define SIGINFO_SIZE 128

/* The part of a siginfo that Linux keeps. */
struct signal_info {
    int signal, error, code, padding;
    union {
        struct {
            u32 who;     /* a process or a timer */
            u32 overrun; /* or a user */
        };
        u64 address; /* or a band */
    };
    u64 value; /* or a child's status, or a descriptor */
    u64 user_time, system_time;
};

struct queued_signal {
    struct node node; /* by signal */
    struct signal_info info;
    struct signal_timer *timer; /* that it lies in, if any */
};

struct signal_timer {
    struct interval_timer timer;
    struct process *process;
    struct node by_id;
    int clock;
    u32 thread; /* 0 for any */
    u32 last_overrun;
    struct queued_signal queued; /* with no signal, if it is to send none */
};

enum { ITIMER_REAL, ITIMER_VIRTUAL, ITIMER_PROF, ITIMERS };

/* From prctl(). There are no core dumps or privileges for them to guard. */
enum flag { NOT_DUMPABLE = 1, KEEPS_CAPABILITIES = 2, NO_NEW_PRIVILEGES = 4 };

struct family {
    struct process *process;
    struct node in_parent, in_group, in_events, by_creator;
    struct tree children;
    struct tree events; /* the children that have something for wait(), the oldest first */
    enum child_event state;
    int status; /* as wait() gives it */
    int exit_signal, stop_signal, parent_death_signal;
    u32 creator;       /* the thread that parent_death_signal is about */
    bool ending;       /* its threads have been told to */
    bool holds_parent; /* after vfork() */
    bool has_run_exec, reaps_orphans;
    u32 personality, flags;

    struct actions *actions;
    struct tree signals;
    struct tree timers; /* by id */
    u32 timers_made;
    struct signal_timer itimers[ITIMERS];
    struct timer cpu_limit;
};

static inline u64 bit_of(u64 signal) { return 1UL << (signal - 1); }
static inline struct family *own_family(void) { return current->process->family; }
static inline struct action *action_for(const struct process *process, u64 signal) {
    return &process->family->actions->of[signal - 1];
}
static inline bool has_ended(const struct process *process) { return !process->threads.root; }

/* clone.c */
void family_new(struct process *process, struct actions *actions);
void own_actions(struct family *family); /* stops sharing them, and forgets the handlers */
void drop_actions(struct family *family);
void release_parent(struct family *family);

/* exit.c */
extern struct tree awaiting_parent_death; /* those with a parent_death_signal, by their creators */
void set_parent(struct process *process, struct process *parent);
/* Has each of its threads end when it next runs, apart from `spared`. */
void kill_threads(struct process *process, const struct thread *spared);
void end_process(struct process *process, int status);
void end_thread(u64 code, bool whole_process);
void end_current_thread(void);
void leave_space(void); /* what the current thread owes to others, before it drops its space */
void release_files(struct thread *thread); /* its descriptors and its working folder */
void reap(struct process *process);

/* wait.c */
/* Keeps the event for wait(), and signals the parent. */
void tell_parent(struct process *process, enum child_event event, int status);

/* jobs.c */
extern struct tree groups;
#define each_in_group(family, group) each_member_at(struct family, family, &groups, in_group, group)
void set_group(struct process *process, u32 group);
bool is_orphaned(u32 group);
void hang_up_if_orphaned(u32 group); /* and if one of it is stopped */
void stop_process(int signal);       /* the current one */
void continue_process(struct process *process);
long stop_background_job(enum signal signal);

/* signals.c; the thread may be NULL. */
long send_signal(struct process *process, struct thread *thread, struct signal_info info);
void send_queued(struct process *process, struct thread *thread, struct queued_signal *queued);
void send_from_kernel(struct process *process, int signal);
void withdraw_signal(struct process *process, struct thread *thread, struct queued_signal *queued);
void discard_signals(struct process *process, struct thread *thread, u64 set);
void discard_everywhere(struct process *process, u64 set);
void hand_out_signals(u64 set);
void interrupt_thread(struct thread *thread);
/* Takes one of the current thread's or its process's that is in the set, or fails. */
bool take_signal(u64 set, struct signal_info *info);
bool is_ignored(const struct process *process, u64 signal);
bool is_stop_signal(u64 signal);

/* signal_calls.c */
long send_from_program(struct process *process, struct thread *thread, u64 signal, int code);
long queue_from_program(struct process *process, struct thread *thread, u64 signal, u64 address);
long write_signal_info(u64 address, const struct signal_info *info); /* if asked */
void signal_owner(int owner, int signal, long band, int descriptor);
void signal_queue(u32 process, int signal, u64 value);

/* delivery.c */
void deliver_signal(long interrupted);
/* On one that has been taken. Gives whether the thread may take another. */
bool act_on_signal(const struct signal_info *info, long interrupted);
void die_of(int signal, bool own_doing);
void force_signal(const struct signal_info *info); /* it kills, if no handler can run now */
bool takes_fault(enum signal signal, u64 address, bool page_fault);

/* timers.c */
void delete_timers(struct process *process, bool itimers_too);
void watch_cpu_limit(struct process *process);

/* handles.c */
long add_pidfd(const struct process *process, u64 flags);
/* The id of its process, or a negated errno. */
long pidfd_target(u64 descriptor, bool *waits);
void tell_pidfds(const struct process *process);
void tell_signalfds(int signal);

/* seccomp.c */
long set_seccomp(u64 operation, u64 flags, u64 address);
void set_filter(struct thread *thread, struct filter *filter);

/* scheduling.c */
void inherit_scheduling(struct thread *child);
