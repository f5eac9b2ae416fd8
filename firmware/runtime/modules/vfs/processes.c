/* A process's folder in /proc, and each of its threads'. */
#include "runtime/modules/vfs/generated.h"

static long key_from(const struct tree *tree, u64 key) {
    const struct node *found = tree_from(tree, key);
    return found ? (long)found->key : -1;
}

long next_process(const struct text *, u64 id) { return key_from(&processes, id); }
static long next_thread(const struct text *of, u64 id) {
    return key_from(&of->process->threads, id);
}

/* Each gives something empty for a process that has ended. */
static const struct thread *thread_for(const struct text *text) {
    static const struct thread none = {.state = THREAD_GONE};
    return thread_of(text->thread) ?: first_thread(text->process) ?: &none;
}

static long next_descriptor(const struct text *of, u64 number) {
    return descriptor_from(thread_for(of), number);
}

static struct space *space_for(const struct text *text) {
    static struct space none;
    return space_of(text->process) ?: &none;
}

static struct inode *lead_to_program(struct text *of) {
    return inode_of(of->process->program ?: first_program);
}
static struct inode *lead_to_folder(struct text *of) { return working_folder(thread_for(of)); }
static struct inode *lead_to_root(struct text *) { return root; }

static struct inode *lead_to_file(struct text *of) {
    struct file *file = file_of(thread_for(of), of->index);
    return file ? inode_for(file) : NULL;
}

static void print_descriptor(struct text *text) {
    const struct file *file = file_of(thread_for(text), text->index);
    if (file)
        print(text, "pos:\t%lu\nflags:\t0%lo\n", file->kind->seek ? file->position : 0,
              (u64)file->flags | (closes_on_exec(thread_for(text), text->index) ? O_CLOEXEC : 0));
}

static void print_memory(struct text *text, u64 start, u64 end) {
    char bytes[256];
    for (; start < end; start += sizeof bytes) {
        u64 size = min(end - start, sizeof bytes);
        if (!space_read(space_for(text), bytes, start, size))
            print_bytes(text, bytes, size);
    }
}

static void print_arguments(struct text *text) {
    print_memory(text, space_for(text)->arguments, space_for(text)->environment);
}
static void print_environment(struct text *text) {
    print_memory(text, space_for(text)->environment, space_for(text)->strings_end);
}

static void print_auxiliary(struct text *text) {
    u64 start = space_for(text)->auxiliary, end = start;
    for (u64 type = 1; start && type && !space_read(space_for(text), &type, end, sizeof type);)
        end += 2 * sizeof type;
    print_memory(text, start, end);
}

static void print_column(struct text *text, u64 end) {
    while (text->bytes.size < end)
        print(text, " ");
}

static void print_name(struct text *text) { print(text, "%s\n", thread_for(text)->name); }

/* As pthread_setname_np() does for another thread. */
static long write_name(const struct text *to, const char *bytes, u64 size) {
    struct thread *thread = thread_of(to->index);
    if (!thread || thread->process != current->process)
        return thread ? -EINVAL : -ESRCH;
    memset(thread->name, 0, sizeof thread->name);
    memcpy(thread->name, bytes, min(size, sizeof thread->name - 1));
    return size;
}

static u64 auxiliary_value(struct space *space, u64 type) {
    u64 entry[2] = {1};
    for (u64 address = space->auxiliary; *entry && *entry != type; address += sizeof entry)
        if (space_read(space, entry, address, sizeof entry))
            return 0;
    return entry[1];
}

/* The loader copies a program's segments, which end where the heap starts. Gives the offset in the
 * file, or -1. */
static long offset_in_program(struct space *space, u64 address) {
    enum { AT_PHDR = 3, AT_PHNUM = 5, LOADED = 1 };
    struct {
        u32 type, flags;
        u64 offset, address, physical, file_size, memory_size, alignment;
    } segment;
    u64 table = auxiliary_value(space, AT_PHDR), base = NEVER;
    for (u64 index = min(auxiliary_value(space, AT_PHNUM), MAX_SEGMENTS); index--;) {
        if (space_read(space, &segment, table + index * sizeof segment, sizeof segment) ||
            segment.type != LOADED)
            continue;
        if (base == NEVER)
            base = space->heap_start - align_up(segment.address + segment.memory_size, PAGE_SIZE);
        u64 start = base + align_down(segment.address, PAGE_SIZE);
        if (address >= start && address < base + segment.address + segment.file_size)
            return align_down(segment.offset, PAGE_SIZE) + address - start;
    }
    return -1;
}

static void print_maps(struct text *text) {
    enum { PATH_COLUMN = 73 };
    struct space *space = space_for(text);
    each_member(struct area, area, &space->areas, node) {
        long own = !area->object && area->start < space->heap_start
                       ? offset_in_program(space, area->start)
                       : -1;
        const struct inode *inode = own < 0 ? as_inode(area->object) : lead_to_program(text);
        u64 line = text->bytes.size;
        print(text, "%08lx-%08lx %s%s%s%s %08lx 00:%02lx %lu ", area->start, area->end,
              area->protection & PROT_READ ? "r" : "-", area->protection & PROT_WRITE ? "w" : "-",
              area->protection & PROT_EXEC ? "x" : "-", area->shared ? "s" : "p",
              !inode    ? 0
              : own < 0 ? area->offset
                        : (u64)own,
              (u64)(inode != NULL), inode ? inode->number : 0);
        const char *label =
            area->start <= space->stack_start && space->stack_start < area->end ? "[stack]"
            : area->start < space->heap_break && area->end > space->heap_start  ? "[heap]"
                                                                                : NULL;
        if (inode || label)
            print_column(text, line + PATH_COLUMN);
        if (inode)
            print_path(text, inode);
        print(text, "%s\n", label && !inode ? label : "");
    }
}

static const char *state_of(const struct text *text) {
    enum thread_state state = thread_for(text)->state;
    return state == THREAD_GONE           ? "Z (zombie)"
           : thread_for(text)->is_trapped ? "t (tracing stop)"
           : text->process->stopped       ? "T (stopped)"
           : state == THREAD_BLOCKED      ? "S (sleeping)"
                                          : "R (running)";
}

static void print_usage(struct text *text, const struct usage *own) {
    const struct usage *both[] = {own, &text->process->children_usage};
    print(text, " %lu 0 %lu 0", both[0]->faults, both[1]->faults);
    for (unsigned index = 0; index < COUNT_OF(both); index++)
        print(text, " %lu %lu", hundredths(both[index]->user.ticks),
              hundredths(both[index]->total.ticks - both[index]->user.ticks));
}

/* The fields of proc_pid_stat(5). */
static void print_stat(struct text *text, const struct usage *usage) {
    const struct process *process = text->process;
    const struct thread *thread = thread_for(text);
    const struct space *space = space_for(text);
    account_time();
    print(text, "%lu (%s) ", (u64)text->index, thread->name);
    print_bytes(text, state_of(text), 1);
    print(text, " %lu %lu %lu 0 -1 0", (u64)parent_id(process), (u64)process->group,
          (u64)process->session);
    print_usage(text, usage);
    print(text,
          " %lu %lu %lu 0 %lu %lu %lu %lu 0 0 %lu 0 0 %lu %lu 0 0 0 0 0 17 %lu 0 %lu 0 0 0 0 0 %lu "
          "%lu %lu %lu %lu 0\n",
          20UL + thread->nice, (u64)thread->nice, process->threads.count,
          hundredths(process->started), space->size, space->pages.resident / PAGE_SIZE,
          process->limits[RLIMIT_RSS].soft, space->stack_start, thread->pending_signals,
          thread->blocked_signals, thread == current ? cpu->number : 0, (u64)thread->policy,
          space->heap_start, space->arguments, space->environment, space->environment,
          space->strings_end);
}

static void print_process_stat(struct text *text) { print_stat(text, &text->process->usage); }
static void print_thread_stat(struct text *text) { print_stat(text, &thread_for(text)->usage); }

static void print_statm(struct text *text) {
    const struct space *space = space_for(text);
    print(text, "%lu %lu 0 0 0 %lu 0\n", space->size / PAGE_SIZE, space->pages.resident / PAGE_SIZE,
          space->data_size / PAGE_SIZE);
}

static void print_status(struct text *text) {
    const struct process *process = text->process;
    const struct thread *thread = thread_for(text);
    const struct space *space = space_for(text);
    print(
        text,
        "Name:\t%s\nUmask:\t%04lo\nState:\t%s\nTgid:\t%lu\nPid:\t%lu\nPPid:\t%lu\nTracerPid:\t%lu\n"
        "Uid:\t0\t0\t0\t0\nGid:\t0\t0\t0\t0\nGroups:\t\n",
        thread->name, thread->context ? thread->context->umask : 0UL, state_of(text),
        (u64)process->id, (u64)text->index, (u64)parent_id(process), (u64)thread->tracer_id);
    print(text,
          "VmSize:\t%8lu kB\nVmLck:\t%8lu kB\nVmHWM:\t%8lu kB\nVmRSS:\t%8lu kB\nVmData:\t%8lu "
          "kB\nVmSwap:\t       0 kB\n",
          space->size >> 10, space->locked_size >> 10,
          max(space->most_resident, space->pages.resident) >> 10, space->pages.resident >> 10,
          space->data_size >> 10);
    print(text,
          "Threads:\t%lu\nSigPnd:\t%016lx\nShdPnd:\t%016lx\nSigBlk:\t%016lx\nCpus_allowed:\t%lx\n"
          "voluntary_ctxt_switches:\t%lu\nnonvoluntary_ctxt_switches:\t%lu\n",
          process->threads.count, thread->pending_signals, process->pending_signals,
          thread->blocked_signals, thread->affinity, thread->usage.waits,
          thread->usage.preemptions);
}

static void print_limits(struct text *text) {
    static const char names[RESOURCES][2][18] = {
        {"cpu time", "seconds"},    {"file size", "bytes"},      {"data size", "bytes"},
        {"stack size", "bytes"},    {"core file size", "bytes"}, {"resident set", "bytes"},
        {"processes", "processes"}, {"open files", "files"},     {"locked memory", "bytes"},
        {"address space", "bytes"}, {"file locks", "locks"},     {"pending signals", "signals"},
        {"msgqueue size", "bytes"}, {"nice priority", ""},       {"realtime priority", ""},
        {"realtime timeout", "us"}};
    print(text, "Limit                     Soft Limit           Hard Limit           Units\n");
    for (unsigned index = 0; index < RESOURCES; index++) {
        u64 line = text->bytes.size,
            values[] = {text->process->limits[index].soft, text->process->limits[index].hard};
        print(text, "Max %s", names[index][0]);
        for (unsigned column = 0; column < COUNT_OF(values); column++) {
            print_column(text, line + 26 + 21 * column);
            print(text, values[column] == UNLIMITED ? "unlimited" : "%lu", values[column]);
        }
        print_column(text, line + 68);
        print(text, "%s\n", names[index][1]);
    }
}

static const struct template descriptors[] = {{"", .lead = lead_to_file, .next = next_descriptor},
                                              {}};
static const struct template descriptor_details[] = {
    {"", .print = print_descriptor, .next = next_descriptor}, {}};

static const struct template thread_entries[] = {
    {"cmdline", .print = print_arguments}, {"comm", .print = print_name, write_name},
    {"cwd", .lead = lead_to_folder},       {"fd", .entries = descriptors},
    {"maps", .print = print_maps},         {"stat", .print = print_thread_stat},
    {"status", .print = print_status},     {},
};

const struct template process_entries[] = {
    {"auxv", .print = print_auxiliary},
    {"cgroup", .fixed = "0::/\n"},
    {"cmdline", .print = print_arguments},
    {"comm", .print = print_name, write_name},
    {"cwd", .lead = lead_to_folder},
    {"environ", .print = print_environment},
    {"exe", .lead = lead_to_program},
    {"fd", .entries = descriptors},
    {"fdinfo", .entries = descriptor_details},
    {"limits", .print = print_limits},
    {"maps", .print = print_maps},
    {"mountinfo", .print = print_mount_details},
    {"mounts", .print = print_mounts},
    {"root", .lead = lead_to_root},
    {"stat", .print = print_process_stat},
    {"statm", .print = print_statm},
    {"status", .print = print_status},
    {"task", .entries =
                 (const struct template[]){
                     {"", .entries = thread_entries, .next = next_thread, .is_thread = true}, {}}},
    {},
};
