/* The rest of what a process can ask and set about itself, and what it may not. */
#include "runtime/modules/process/family.h"

#define USUAL_TIMER_SLACK 50000 /* in nanoseconds; a timer may use less, and uses none here */
#define LAST_CAPABILITY 40
#define KEEP_ID (~0U)

/* There is no other id to change to. */
static long change_ids(u32 real, u32 effective, u32 saved) {
    return real + 1 > 1 || effective + 1 > 1 || saved + 1 > 1 ? privileged() : 0;
}

SYSTEM_CALL(146, setuid, u64 id) { return (u32)id == KEEP_ID ? -EINVAL : change_ids(id, id, id); }
SYSTEM_CALL(145, setreuid, u64 real, u64 effective) { return change_ids(real, effective, KEEP_ID); }
SYSTEM_CALL(147, setresuid, u64 real, u64 effective, u64 saved) {
    return change_ids(real, effective, saved);
}
/* It gives the previous id, even if it fails. */
SYSTEM_CALL(151, setfsuid, u64 id) {
    change_ids(id, id, id);
    return 0;
}
SYSTEM_CALL(148, getresuid, u64 real, u64 effective, u64 saved) {
    const u32 id = 0;
    return copy_out(real, &id, sizeof id) ?: copy_out(effective, &id, sizeof id) ?: copy_out(saved, &id, sizeof id);
}
ALSO_SERVES(sys_setuid, 144, setgid);
ALSO_SERVES(sys_setreuid, 143, setregid);
ALSO_SERVES(sys_setresuid, 149, setresgid);
ALSO_SERVES(sys_setfsuid, 152, setfsgid);
ALSO_SERVES(sys_getresuid, 150, getresgid);

/* Gives the size of the capability sets that go with the header, or a negated errno. */
static long capabilities_size(u64 address) {
    enum { VERSION_1 = 0x19980330, VERSION_2 = 0x20071026, VERSION_3 = 0x20080522, SETS_SIZE = 12 };
    u32 header[2];
    TRY(copy_in(header, address, sizeof header));
    if (header[0] != VERSION_1 && header[0] != VERSION_2 && header[0] != VERSION_3)
        return copy_out(address, &(u32){VERSION_3}, sizeof(u32)) ?: -EINVAL;
    return header[1] >= FIRST_PROCESS && !thread_of(header[1]) ? -ESRCH
           : header[0] == VERSION_1                            ? SETS_SIZE
                                                               : 2 * SETS_SIZE;
}

SYSTEM_CALL(90, capget, u64 header, u64 sets) {
    long size = capabilities_size(header);
    return !sets && size == -EINVAL ? 0 : copy_out_if_asked(sets, (u32[6]){0}, TRY(size));
}

SYSTEM_CALL(91, capset, u64 header, u64 sets) {
    u64 asked[3] = {0};
    TRY(copy_in(asked, sets, TRY(capabilities_size(header))));
    return asked[0] | asked[1] | asked[2] ? privileged() : 0;
}

/* Addresses are never random, so the one flag that is kept has its effect. */
SYSTEM_CALL(92, personality, u64 wanted) {
    enum { ADDR_NO_RANDOMIZE = 0x40000 };
    u32 before = own_family()->personality;
    if ((u32)wanted != ~0U)
        own_family()->personality =
            TRY((u32)wanted & ~ADDR_NO_RANDOMIZE ? refuse(EINVAL) : (u32)wanted);
    return before;
}

enum option {
    SET_PDEATHSIG = 1,
    GET_PDEATHSIG,
    GET_DUMPABLE,
    SET_DUMPABLE,
    GET_KEEPCAPS = 7,
    SET_KEEPCAPS,
    SET_NAME = 15,
    GET_NAME,
    GET_SECCOMP = 21,
    SET_SECCOMP,
    CAPBSET_READ,
    CAPBSET_DROP,
    GET_SECUREBITS = 27,
    SET_SECUREBITS,
    SET_TIMERSLACK,
    GET_TIMERSLACK,
    SET_MM = 35,
    SET_CHILD_SUBREAPER,
    GET_CHILD_SUBREAPER,
    SET_NO_NEW_PRIVS,
    GET_NO_NEW_PRIVS,
    GET_TID_ADDRESS,
    CAP_AMBIENT = 47,
    SET_VMA = 0x53564d41,
};

static long set_flag(enum flag flag, u64 value) {
    if (value > 1)
        return -EINVAL;
    own_family()->flags = (own_family()->flags & ~flag) | (value ? flag : 0);
    return 0;
}

static long set_death_signal(struct family *family, u64 signal) {
    if (signal > SIGNALS)
        return -EINVAL;
    tree_remove(&awaiting_parent_death, &family->by_creator);
    family->parent_death_signal = signal;
    if (signal)
        tree_insert(&awaiting_parent_death, &family->by_creator, family->creator);
    return 0;
}

static long set_name(u64 address) {
    char name[sizeof current->name] = "";
    long size = string_length(address, sizeof name);
    TRY(copy_in(name, address, size == -ENAMETOOLONG ? (long)sizeof name - 1 : TRY(size)));
    memcpy(current->name, name, sizeof name);
    return 0;
}

SYSTEM_CALL(167, prctl, u64 option, u64 value, u64 address) {
    enum { AMBIENT_IS_SET = 1, AMBIENT_RAISE, AMBIENT_CLEAR_ALL = 4 };
    enum { FILTERED = 2 }; /* a strict thread cannot ask */
    struct family *family = own_family();
    switch ((u32)option) {
    case SET_PDEATHSIG: return set_death_signal(family, value);
    case GET_PDEATHSIG: return copy_out(value, &family->parent_death_signal, sizeof(int));
    case SET_DUMPABLE: return set_flag(NOT_DUMPABLE, value ^ 1);
    case GET_DUMPABLE: return !(family->flags & NOT_DUMPABLE);
    case SET_KEEPCAPS: return set_flag(KEEPS_CAPABILITIES, value);
    case GET_KEEPCAPS: return !!(family->flags & KEEPS_CAPABILITIES);
    case SET_NO_NEW_PRIVS: return value ? set_flag(NO_NEW_PRIVILEGES, value) : -EINVAL;
    case GET_NO_NEW_PRIVS: return !!(family->flags & NO_NEW_PRIVILEGES);
    case SET_NAME: return set_name(value);
    case GET_NAME: return copy_out(value, current->name, sizeof current->name);
    case SET_TIMERSLACK: current->timer_slack = value; return 0;
    case GET_TIMERSLACK: return current->timer_slack ?: USUAL_TIMER_SLACK;
    case SET_CHILD_SUBREAPER: family->reaps_orphans = value; return 0;
    case GET_CHILD_SUBREAPER: return copy_out(value, &(int){family->reaps_orphans}, sizeof(int));
    case GET_TID_ADDRESS: return copy_out(value, &current->id_to_clear, sizeof(u64));
    case GET_SECCOMP: return current->filter ? FILTERED : 0;
    case SET_SECCOMP:
        return value - 1 < FILTERED ? set_seccomp(value - 1, 0, value == FILTERED ? address : 0)
                                    : -EINVAL;
    case GET_SECUREBITS: return 0;
    case CAPBSET_READ: return value > LAST_CAPABILITY ? -EINVAL : 0;
    case CAP_AMBIENT:
        return value == AMBIENT_RAISE ? privileged() : value - 1 < AMBIENT_CLEAR_ALL ? 0 : -EINVAL;
    case SET_VMA: return -EINVAL; /* as Linux is built by default; Go tries it and does without */
    case CAPBSET_DROP:
    case SET_SECUREBITS:
    case SET_MM: return privileged();
    default: return refuse(EINVAL);
    }
}

SYSTEM_CALL(100, get_robust_list, u64 id, u64 address, u64 size) {
    const struct thread *thread = named_thread(id);
    return !thread ? -ESRCH
                   : copy_out(size, &(u64){sizeof(struct robust_list)}, sizeof(u64))
                         ?: copy_out(address, &thread->robust_list, sizeof(u64));
}

/* Only to read: the clock is in step, and has nothing to adjust. */
SYSTEM_CALL(171, adjtimex, u64 address) {
    struct timex {
        u32 modes;
        long errors[4], status, constant, precision, tolerance;
        struct linux_time time;
        long tick, rest[14];
    } state;
    TRY(copy_in(&state, address, sizeof state));
    if (state.modes)
        return privileged();
    state = (struct timex){
        .precision = 1, .time = time_of(clock_now(), MICROSECONDS), .tick = MICROSECONDS / 100};
    return copy_out(address, &state, sizeof state);
}

SYSTEM_CALL(266, clock_adjtime, u64 clock, u64 address) {
    return (int)clock == CLOCK_REALTIME ? sys_adjtimex(address) : -EOPNOTSUPP;
}

SYSTEM_CALL(112, clock_settime, u64 clock) {
    return (int)clock > CLOCK_REALTIME ? -EINVAL : privileged();
}

ALSO_SERVES(privileged, 58, vhangup);
ALSO_SERVES(privileged, 89, acct);
ALSO_SERVES(privileged, 104, kexec_load);
ALSO_SERVES(privileged, 105, init_module);
ALSO_SERVES(privileged, 106, delete_module);
ALSO_SERVES(privileged, 116, syslog);
ALSO_SERVES(privileged, 142, reboot);
ALSO_SERVES(privileged, 159, setgroups);
ALSO_SERVES(privileged, 161, sethostname);
ALSO_SERVES(privileged, 162, setdomainname);
ALSO_SERVES(privileged, 170, settimeofday);
ALSO_SERVES(privileged, 224, swapon);
ALSO_SERVES(privileged, 225, swapoff);
ALSO_SERVES(privileged, 241, perf_event_open);
ALSO_SERVES(privileged, 268, setns);
ALSO_SERVES(privileged, 273, finit_module);
ALSO_SERVES(privileged, 280, bpf);
ALSO_SERVES(privileged, 282, userfaultfd);
ALSO_SERVES(privileged, 294, kexec_file_load);
