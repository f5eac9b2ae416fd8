/* The extras module: what Linux grants and few programs use. It is linked against the vfs, network
 * and process modules too, and calls one only after need(), or when that one has called it. They
 * reach it through these hooks, which lie in the manager and are NULL until it is loaded. */
#pragma once

#include "runtime/loading/modules.h"
#include "runtime/threads/threads.h"

struct datagram;
struct envelope;
struct inode;
struct mark;
struct place;
struct selection;
struct signal_info;
struct socket;

/* What Landlock can withhold. */
enum path_right {
    MAY_EXECUTE = 1,
    MAY_WRITE = 2,
    MAY_READ = 4,
    MAY_LIST = 8,
    MAY_REMOVE_FOLDER = 0x10,
    MAY_REMOVE_FILE = 0x20,
    MAY_MAKE_CHAR = 0x40,
    MAY_MAKE_FOLDER = 0x80,
    MAY_MAKE_REGULAR = 0x100,
    MAY_MAKE_SOCKET = 0x200,
    MAY_MAKE_FIFO = 0x400,
    MAY_MAKE_BLOCK = 0x800,
    MAY_MAKE_LINK = 0x1000,
    MAY_REFER = 0x2000,
};

enum name_change { NAME_LINKED, NAME_MOVED, NAMES_EXCHANGED };

/* Those that give a long give 0, or else what the call has to give. */
extern struct extra_hooks {
    /* From the process module, about the current thread. */
    void (*cloned)(struct thread *child, u64 flags, u64 exit_signal);
    void (*executed)(u32 former_id);
    void (*thread_ending)(void);
    bool (*process_ending)(struct process *process); /* whether its parent is to hear later */

    /* For tracing. The first is the manager's: it gives whether it has done anything. */
    bool (*step_tracee)(void);
    void (*call_interrupted)(long how);
    void (*job_changed)(struct process *process, int signal);
    void (*force_on_tracee)(const struct signal_info *info);
    long (*filter_traces)(u16 data); /* -ENOSYS, or whether the thread has to stop first */
    /* Gives a tracee's id, 0 if none has anything to tell yet, or -ECHILD. */
    long (*wait_for_tracee)(const struct selection *selection, struct signal_info *info,
                            int *status, struct usage *usage);

    /* From the vfs module. The first four are for a thread in a Landlock domain. */
    long (*check_use)(const struct place *place, u32 rights);
    long (*check_making)(const struct place *place, u32 mode);
    long (*check_removing)(const struct place *place);
    long (*check_moving)(const struct place *from, const struct place *to, enum name_change change);
    long (*control_lease)(struct file *file, u32 command, u32 type);
    long (*break_leases)(struct inode *inode, bool for_writing, bool waits);
    long (*watch_folder)(struct file *file, u32 events);
    void (*folder_changed)(struct mark *mark, u32 event, u32 cookie);
    void (*unwatch_folder)(struct file *file, const void *table);

    /* From the network module. */
    long (*set_option)(struct socket *socket, u32 level, u32 name, struct vector value);
    long (*get_option)(struct socket *socket, u32 level, u32 name, void *value); /* its size */
    void (*inherit_options)(struct socket *socket, const struct socket *listener);
    void (*drop_options)(struct socket *socket);
    long (*read_control)(struct envelope *envelope, u32 level, u32 type, struct vector data);
    void (*add_controls)(const struct socket *socket, const struct datagram *datagram,
                         struct envelope *envelope);
    bool (*hears_group)(const struct socket *socket, const struct socket *sender, u32 group);
} extra_hooks;

/* Each feature's start sets its hooks. */
void start_landlock(void), start_leases(void), start_folder_watches(void);
void start_socket_options(void), start_tracing(void);

/* What threads hand on, and give up. */
void inherit_domain(struct thread *child), leave_domain(void);
void inherit_keyrings(struct thread *child, bool is_thread), drop_keyrings(bool session_too);
void trace_clone(struct thread *child, u64 flags, u64 exit_signal), trace_exec(u32 former_id),
    trace_thread_end(void);
