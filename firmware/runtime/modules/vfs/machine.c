/* What /proc and /sys say about the machine. */
#include "runtime/modules/vfs/generated.h"
#include "runtime/runtime.h"

#define FOLDER(name, ...)                                                                          \
    {                                                                                              \
        name, .entries = (const struct template[]) {                                               \
            __VA_ARGS__, {}                                                                        \
        }                                                                                          \
    }

static const char mounts[][2][8] = {{"tmpfs", "/"}, {"proc", "/proc"}, {"sysfs", "/sys"}};

void print_mounts(struct text *text) {
    for (u64 index = 0; index < COUNT_OF(mounts); index++)
        print(text, "%s %s %s rw,relatime 0 0\n", mounts[index][0], mounts[index][1],
              mounts[index][0]);
}

void print_mount_details(struct text *text) {
    for (u64 index = 0; index < COUNT_OF(mounts); index++)
        print(text, "%lu 1 0:%lu / %s rw,relatime - %s %s rw\n", index + 1, index + 1,
              mounts[index][1], mounts[index][0], mounts[index][0]);
}

static void print_self(struct text *text) { print(text, "%lu", (u64)current->process->id); }

static void print_thread_self(struct text *text) {
    print(text, "%lu/task/%lu", (u64)current->process->id, (u64)current->id);
}

static void print_harts(struct text *text) {
    for (u64 hart = 0; hart < launch.harts; hart++)
        print(text, "processor\t: %lu\nhart\t\t: %lu\nisa\t\t: %s\nmmu\t\t: sv39\n\n", hart, hart,
              launch.isa);
}

static void print_memory(struct text *text) {
    print(text,
          "MemTotal:       %8lu kB\nMemFree:        %8lu kB\nMemAvailable:   %8lu kB\n"
          "Buffers:               0 kB\nCached:                0 kB\n"
          "SwapTotal:             0 kB\nSwapFree:              0 kB\n",
          launch.memory_limit >> 10, memory_left() >> 10, memory_left() >> 10);
}

static void print_uptime(struct text *text) {
    struct linux_time time = time_of(ticks_now(), 100);
    print(text, "%lu.%02lu 0.00\n", time.seconds, time.parts);
}

static void print_load(struct text *text) {
    sample_load();
    for (unsigned index = 0; index < COUNT_OF(system_load.averages); index++) {
        u64 rounded = (100 * system_load.averages[index] + (1 << LOAD_BITS) / 2) >> LOAD_BITS;
        print(text, "%lu.%02lu ", rounded / 100, rounded % 100);
    }
    print(text, "%lu/%lu %lu\n", threads.count - blocked_threads.count, threads.count,
          tree_last(&threads)->key);
}

/* Time is accounted to processes, so each hart is shown with an equal part. */
static void print_totals(struct text *text) {
    u64 user = 0, all = 0, harts = launch.harts;
    account_time();
    each_member(struct process, process, &processes, by_id) {
        user += hundredths(process->usage.user.ticks + process->children_usage.user.ticks);
        all += hundredths(process->usage.total.ticks + process->children_usage.total.ticks);
    }
    u64 system = all - min(user, all), idle = max(harts * hundredths(ticks_now()), all) - all;
    print(text, "cpu  %lu 0 %lu %lu 0 0 0 0 0 0\n", user, system, idle);
    for (u64 hart = 0; hart < harts; hart++)
        print(text, "cpu%lu %lu 0 %lu %lu 0 0 0 0 0 0\n", hart, user / harts, system / harts,
              idle / harts);
    print(text, "btime %lu\nprocs_running %lu\nprocs_blocked 0\n",
          time_of(clock_now() - ticks_now(), 1).seconds, threads.count - blocked_threads.count);
}

static void print_uuid(struct text *text) {
    u16 words[8];
    fill_random((u8 *)words, sizeof words);
    words[3] = (words[3] & 0x0fff) | 0x4000; /* RFC 9562's version 4 */
    words[4] = (words[4] & 0x3fff) | 0x8000;
    for (unsigned index = 0; index < COUNT_OF(words); index++)
        print(text, "%04lx%s", (u64)words[index], index == 7 ? "\n" : index - 1 < 4 ? "-" : "");
}

static const struct template proc_entries[] = {
    {"cpuinfo", .print = print_harts},
    {"filesystems", .fixed = "nodev\tsysfs\nnodev\ttmpfs\nnodev\tproc\n"},
    {"loadavg", .print = print_load},
    {"meminfo", .print = print_memory},
    {"mounts", "self/mounts", .is_link = true},
    {"self", .print = print_self, .is_link = true},
    {"stat", .print = print_totals},
    FOLDER("sys",
           FOLDER("fs", {"dir-notify-enable", .fixed = "1\n"}, {"nr_open", .fixed = "1048576\n"},
                  {"pipe-max-size", .fixed = "1048576\n"}),
           FOLDER("kernel", {"hostname", .fixed = "teesim\n"}, {"osrelease", .fixed = "6.1.0\n"},
                  {"ostype", .fixed = "Linux\n"}, {"pid_max", .fixed = "4194304\n"},
                  FOLDER("random", {"uuid", .print = print_uuid})),
           FOLDER("net", FOLDER("core", {"somaxconn", .fixed = "4096\n"})),
           FOLDER("vm", {"overcommit_memory", .fixed = "0\n"})),
    {"thread-self", .print = print_thread_self, .is_link = true},
    {"uptime", .print = print_uptime},
    {"version", .fixed = "Linux version 6.1.0 (teesim)\n"},
    {"", .entries = process_entries, .next = next_process, .is_process = true},
    {},
};
const struct template proc_top = {.entries = proc_entries};

static long next_hart(const struct text *, u64 hart) {
    return hart < launch.harts ? (long)hart : -1;
}
static void print_hart(struct text *text) { print(text, "%lu\n", (u64)text->index); }
static void print_all_harts(struct text *text) {
    print(text, launch.harts > 1 ? "0-%lu\n" : "%lu\n", launch.harts - 1);
}

static const struct template hart_entries[] = {
    {"online", .fixed = "1\n"},
    FOLDER("topology", {"core_id", .print = print_hart}, {"core_cpus_list", .print = print_hart},
           {"physical_package_id", .fixed = "0\n"}, {"thread_siblings_list", .print = print_hart}),
    {},
};

const struct template sys_top = FOLDER(
    "", FOLDER("devices",
               FOLDER("system", FOLDER("cpu", {"online", .print = print_all_harts},
                                       {"possible", .print = print_all_harts},
                                       {"present", .print = print_all_harts},
                                       {"cpu", .entries = hart_entries, .next = next_hart}))));

/* The tree of mounts is fixed. */
ALSO_SERVES(privileged, 39, umount2);
ALSO_SERVES(privileged, 40, mount);
ALSO_SERVES(privileged, 41, pivot_root);
ALSO_SERVES(privileged, 51, chroot);
ALSO_SERVES(privileged, 60, quotactl);
ALSO_SERVES(privileged, 262, fanotify_init);
ALSO_SERVES(privileged, 263, fanotify_mark);
ALSO_SERVES(privileged, 428, open_tree);
ALSO_SERVES(privileged, 429, move_mount);
ALSO_SERVES(privileged, 430, fsopen);
ALSO_SERVES(privileged, 431, fsconfig);
ALSO_SERVES(privileged, 432, fsmount);
ALSO_SERVES(privileged, 433, fspick);
ALSO_SERVES(privileged, 442, mount_setattr);
ALSO_SERVES(privileged, 443, quotactl_fd);
