/* Each thread's table of descriptors. */
#include "runtime/files/descriptors.h"

#define WORD 64UL

struct descriptor_table {
    u64 users, slots;
    u64 first_free; /* none below it is */
    struct file **files;
    /* A bit for each slot, and one in `full` for each word of `taken`. */
    u64 *on_exec, *taken, *full;
};

static bool has_bit(const u64 *bits, u64 index) { return bits[index / WORD] >> index % WORD & 1; }

static void put_bit(u64 *bits, u64 index, bool value) {
    bits[index / WORD] = (bits[index / WORD] & ~(1UL << index % WORD)) | (u64)value << index % WORD;
}

static u64 bitmap_size(u64 bits) { return align_up(bits, WORD) / 8; }

static void *enlarged(const void *old, u64 old_size, u64 size) {
    return memcpy(allocate(size), old, old_size);
}

static struct descriptor_table with_slots(const struct descriptor_table *old, u64 slots) {
    return (struct descriptor_table){
        old->users,
        slots,
        old->first_free,
        (struct file **)enlarged((void *)old->files, old->slots * sizeof(u64), slots * sizeof(u64)),
        enlarged(old->on_exec, bitmap_size(old->slots), bitmap_size(slots)),
        enlarged(old->taken, bitmap_size(old->slots), bitmap_size(slots)),
        enlarged(old->full, bitmap_size(old->slots / WORD), bitmap_size(slots / WORD))};
}

static void release_slots(const struct descriptor_table *table) {
    release((void *)table->files, table->slots * sizeof(u64));
    release(table->on_exec, bitmap_size(table->slots));
    release(table->taken, bitmap_size(table->slots));
    release(table->full, bitmap_size(table->slots / WORD));
}

static struct descriptor_table *own_table(void) { return current->descriptors; }

struct file *file_of(const struct thread *thread, u64 descriptor) {
    const struct descriptor_table *table = thread->descriptors;
    return table && (u32)descriptor < table->slots ? table->files[(u32)descriptor] : NULL;
}

struct file *file_at(u64 descriptor) {
    struct file *file = file_of(current, descriptor);
    return file && !(file->flags & O_PATH) ? file : NULL;
}

/* The first bit from `index` on that is set, once `flip` is applied; or else `count`. */
static u64 first_bit(const u64 *bits, u64 flip, u64 index, u64 count) {
    for (; index < count; index = align_down(index, WORD) + WORD) {
        u64 word = (bits[index / WORD] ^ flip) >> index % WORD;
        if (word)
            return min(index + __builtin_ctzl(word), count);
    }
    return count;
}

long descriptor_from(const struct thread *thread, u64 number) {
    const struct descriptor_table *table = thread->descriptors;
    if (!table)
        return -1;
    number = first_bit(table->taken, 0, number, table->slots);
    return number < table->slots ? (long)number : -1;
}

u64 descriptor_slots(void) { return own_table()->slots; }

long descriptor_free(u64 from) {
    const struct descriptor_table *table = own_table();
    u64 number = max(from, table->first_free);
    while (number < table->slots && has_bit(table->taken, number)) {
        number =
            max(number, WORD * first_bit(table->full, ~0UL, number / WORD, table->slots / WORD));
        number = first_bit(table->taken, ~0UL, number,
                           min(align_down(number, WORD) + WORD, table->slots));
    }
    return number < limit_of(RLIMIT_NOFILE) ? (long)number : -EMFILE;
}

bool closes_on_exec(const struct thread *thread, u64 descriptor) {
    return has_bit(thread->descriptors->on_exec, (u32)descriptor);
}

void set_closes_on_exec(u64 descriptor, bool closes) {
    put_bit(own_table()->on_exec, (u32)descriptor, closes);
}

static long put_at(struct descriptor_table *table, u64 number, struct file *file, u64 flags) {
    if (number >= table->slots) {
        struct descriptor_table old = *table;
        u64 slots = WORD;
        while (slots <= number)
            slots *= 2;
        *table = with_slots(&old, slots);
        release_slots(&old);
    }
    struct file *replaced = table->files[number];
    table->files[number] = file;
    put_bit(table->on_exec, number, flags & O_CLOEXEC);
    put_bit(table->taken, number, file);
    put_bit(table->full, number / WORD, !~table->taken[number / WORD]);
    table->first_free =
        file ? table->first_free + (number == table->first_free) : min(table->first_free, number);
    if (replaced && replaced->inode)
        file_hooks.close_descriptor(replaced, table);
    if (replaced)
        file_drop(replaced);
    return number;
}

long descriptor_add_from(u64 number, struct file *file, u64 flags) {
    long found = descriptor_free(number);
    if (found >= 0)
        return put_at(own_table(), found, file, flags);
    file_drop(file);
    return found;
}

long descriptor_add(struct file *file, u64 flags) { return descriptor_add_from(0, file, flags); }

SYSTEM_CALL(57, close, u64 descriptor) {
    FILE_OR_PATH_AT(descriptor);
    put_at(own_table(), (u32)descriptor, NULL, 0);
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

#define each_descriptor(thread, from)                                                              \
    for (long number = descriptor_from(thread, from); number >= 0;                                 \
         number = descriptor_from(thread, number + 1))

void descriptors_copy(struct thread *child) {
    const struct descriptor_table *old = own_table();
    struct descriptor_table *table = child->descriptors = allocate(sizeof *table);
    if (old)
        *table = with_slots(old, old->slots);
    table->users = 1;
    each_descriptor(child, 0) file_hold(table->files[number]);
}

void descriptors_share(struct thread *child) { (child->descriptors = own_table())->users++; }

void descriptors_unshare(void) {
    if (own_table()->users > 1) {
        own_table()->users--;
        descriptors_copy(current);
    }
}

void descriptors_close(struct thread *thread, bool only_for_exec) {
    if (only_for_exec)
        descriptors_unshare();
    struct descriptor_table *table = thread->descriptors;
    if (only_for_exec || --table->users == 0) {
        each_descriptor(thread, 0) {
            if (!only_for_exec || closes_on_exec(thread, number))
                put_at(table, number, NULL, 0);
        }
    }
    if (!table->users) {
        release_slots(table);
        release(table, sizeof *table);
    }
    if (!only_for_exec)
        thread->descriptors = NULL;
}

SYSTEM_CALL(23, dup, u64 descriptor) {
    return descriptor_add(file_hold(FILE_OR_PATH_AT(descriptor)), 0);
}

SYSTEM_CALL(24, dup3, u64 descriptor, u64 target, u64 flags) {
    if ((u32)descriptor == (u32)target || (u32)flags & ~O_CLOEXEC)
        return -EINVAL;
    if ((u32)target >= limit_of(RLIMIT_NOFILE))
        return -EBADF;
    return put_at(own_table(), (u32)target, file_hold(FILE_OR_PATH_AT(descriptor)), flags);
}

SYSTEM_CALL(436, close_range, u64 first, u64 last, u64 flags) {
    enum { UNSHARE = 2, ONLY_ON_EXEC = 4 };
    if ((u32)flags & ~(UNSHARE | ONLY_ON_EXEC) || (u32)first > (u32)last)
        return -EINVAL;
    if (flags & UNSHARE)
        descriptors_unshare();
    each_descriptor(current, (u32)first) {
        if (number > (u32)last)
            break;
        if (flags & ONLY_ON_EXEC)
            set_closes_on_exec(number, true);
        else
            sys_close(number);
    }
    return 0;
}
