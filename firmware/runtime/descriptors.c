#include "runtime/descriptors.h"

#include "runtime/modules.h"

#define CHANGEABLE_FLAGS (O_APPEND | O_NONBLOCK)

void *file_new(const struct file_kind *kind, u64 flags) {
    struct file *file = allocate(kind->size);
    *file = (struct file){
        .kind = kind, .users = 1, .flags = flags & (O_ACCMODE | O_PATH | CHANGEABLE_FLAGS)};
    return file;
}

void file_drop(struct file *file) {
    if (--file->users)
        return;
    if (file->watches)
        hooks.file_closing(file);
    if (file->kind->close)
        file->kind->close(file);
    wake((u64)file);
    object_drop(file->object);
    release(file, file->kind->size);
}

void file_changed(struct file *file) {
    wake((u64)file);
    if (file->watches || file->polled)
        hooks.file_changed(file);
}

struct status file_status(struct file *file) {
    struct status status = {.mode = file->kind->mode | 0600,
                            .links = 1,
                            .block_size = PAGE_SIZE,
                            .inode = (u32)(u64)file};
    if (file->kind->describe)
        file->kind->describe(file, &status);
    return status;
}

static void close_descriptor(struct file *file) {
    if (file->kind->unlock)
        file->kind->unlock(file);
    file_drop(file);
}

static struct descriptor *slot(u64 number) { return &current->process->descriptors[(u32)number]; }

struct file *file_at(u64 descriptor) {
    return (u32)descriptor < current->process->descriptor_slots ? slot(descriptor)->file : NULL;
}

static void resize(struct process *process, const struct descriptor *old, u64 old_slots,
                   u64 slots) {
    process->descriptors = memcpy(allocate(slots * sizeof *old), old, old_slots * sizeof *old);
    process->descriptor_slots = slots;
}

static long put_at(u64 number, struct file *file, u64 flags) {
    struct process *process = current->process;
    while (number >= process->descriptor_slots) {
        struct descriptor *old = process->descriptors;
        u64 slots = process->descriptor_slots;
        resize(process, old, slots, max(2 * slots, 16));
        release(old, slots * sizeof *old);
    }
    struct file *replaced = slot(number)->file;
    *slot(number) = (struct descriptor){file, flags & O_CLOEXEC};
    if (replaced)
        close_descriptor(replaced);
    return number;
}

static long add_from(u64 number, struct file *file, u64 flags) {
    while (file_at(number))
        number++;
    if (number < MAX_DESCRIPTORS)
        return put_at(number, file, flags);
    file_drop(file);
    return -EMFILE;
}

long descriptor_add(struct file *file, u64 flags) { return add_from(0, file, flags); }

SYSTEM_CALL(57, close, u64 descriptor) {
    FILE_AT(descriptor);
    put_at((u32)descriptor, NULL, 0);
    return 0;
}

long descriptor_add_pair(struct file *first, struct file *second, u64 flags, u64 address) {
    int numbers[] = {descriptor_add(first, flags), descriptor_add(second, flags)};
    long error = numbers[1] < 0 ? numbers[1] : copy_out(address, numbers, sizeof numbers);
    if (error) {
        sys_close(numbers[0]);
        sys_close(numbers[1]);
    }
    return error;
}

void descriptors_copy(struct process *child) {
    u64 slots = current->process->descriptor_slots;
    resize(child, slot(0), slots, slots);
    for (u64 number = 0; number < slots; number++)
        if (slot(number)->file)
            slot(number)->file->users++;
}

void descriptors_close(struct process *process, bool only_for_exec) {
    for (u64 number = 0; number < process->descriptor_slots; number++) {
        struct descriptor *each = &process->descriptors[number];
        if (each->file && (each->closes_on_exec || !only_for_exec)) {
            close_descriptor(each->file);
            each->file = NULL;
        }
    }
    if (!only_for_exec) {
        release(process->descriptors, process->descriptor_slots * sizeof *process->descriptors);
        process->descriptor_slots = 0;
    }
}

static long read_stream(struct file *file, u64 buffer, u64 size) {
    need(MODULE_UART);
    return hooks.read_stream(file, buffer, size);
}

static long write_stream(struct file *file, u64 buffer, u64 size) {
    need(MODULE_UART);
    return hooks.write_stream(file, buffer, size);
}

/* They look like pipes. An output's position is the kind of record that it writes. */
void open_standard_streams(void) {
    static const struct file_kind stream = {S_IFIFO, sizeof(struct file), .read = read_stream,
                                            .write = write_stream};
    for (u64 number = 0; number < 3; number++) {
        struct file *file = file_new(&stream, number ? O_WRONLY : O_RDONLY);
        file->position = number;
        descriptor_add(file, 0);
    }
}

static struct file *held(struct file *file) {
    file->users++;
    return file;
}

SYSTEM_CALL(23, dup, u64 descriptor) { return descriptor_add(held(FILE_AT(descriptor)), 0); }

SYSTEM_CALL(24, dup3, u64 descriptor, u64 target, u64 flags) {
    if ((u32)descriptor == (u32)target)
        return -EINVAL;
    return (u32)target < MAX_DESCRIPTORS ? put_at((u32)target, held(FILE_AT(descriptor)), flags)
                                         : -EBADF;
}

SYSTEM_CALL(436, close_range, u64 first, u64 last, u64 flags) {
    enum { ONLY_ON_EXEC = 4 };
    for (u64 number = (u32)first;
         number <= (u32)last && number < current->process->descriptor_slots; number++) {
        if (flags & ONLY_ON_EXEC)
            slot(number)->closes_on_exec = true;
        else
            sys_close(number);
    }
    return 0;
}

SYSTEM_CALL(25, fcntl, u64 descriptor, u64 command, u64 value) {
    enum { DUPFD, GETFD, SETFD, GETFL, SETFL, GETLK, SETLK, SETLKW, DUPFD_CLOEXEC = 1030 };
    struct file *file = FILE_AT(descriptor);
    switch ((u32)command) {
    case DUPFD:
    case DUPFD_CLOEXEC:
        return (u32)value < MAX_DESCRIPTORS
                   ? add_from((u32)value, held(file), command ? O_CLOEXEC : 0)
                   : -EINVAL;
    case GETFD: return slot(descriptor)->closes_on_exec;
    case SETFD: slot(descriptor)->closes_on_exec = value & 1; return 0;
    case GETFL: return file->flags;
    case SETFL:
        file->flags = (file->flags & ~CHANGEABLE_FLAGS) | (value & CHANGEABLE_FLAGS);
        return 0;
    case GETLK:
    case SETLK:
    case SETLKW: return file->kind->lock ? file->kind->lock(file, (u32)command, value) : -EINVAL;
    default: return -EINVAL;
    }
}

SYSTEM_CALL(29, ioctl, u64 descriptor, u64 request, u64 address) {
    enum { FIONREAD = 0x541b, FIONBIO = 0x5421, FIOCLEX = 0x5451 };
    struct file *file = FILE_AT(descriptor);
    int value;
    switch ((u32)request) {
    case FIONREAD:
        return file->kind->unread
                   ? copy_out(address, &(int){file->kind->unread(file)}, sizeof value)
                   : -ENOTTY;
    case FIONBIO:
        TRY(copy_in(&value, address, sizeof value));
        file->flags = value ? file->flags | O_NONBLOCK : file->flags & ~O_NONBLOCK;
        return 0;
    case FIOCLEX: slot(descriptor)->closes_on_exec = true; return 0;
    default: return -ENOTTY;
    }
}

SYSTEM_CALL(80, fstat, u64 descriptor, u64 address) {
    struct status status = file_status(FILE_AT(descriptor));
    return copy_out(address, &status, sizeof status);
}
