/* The three standard streams, which behave as pipes. There is no file system. */
#include "runtime/address_space.h"
#include "runtime/runtime.h"

#define STREAMS 3
#define MAX_VECTORS 1024

static u64 input_position;

static long read(const u64 *argument) {
    u64 size = min(argument[2], launch.standard_input.size - input_position);
    if ((int)argument[0] != 0)
        return -EBADF;
    if (!space_touch(argument[1], size, PROT_WRITE))
        return -EFAULT;
    read_input(argument[1], launch.standard_input.offset + input_position, size);
    input_position += size;
    return size;
}

static long write(const u64 *argument) {
    int stream = argument[0];
    if (stream != 1 && stream != 2)
        return -EBADF;
    if (!space_touch(argument[1], argument[2], PROT_READ))
        return -EFAULT;
    write_log(stream == 1 ? RECORD_STDOUT : RECORD_STDERR, argument[1], argument[2]);
    return argument[2];
}

static long each_vector(system_call *transfer, const u64 *argument) {
    const struct {
        u64 buffer, size;
    } *vectors = (const void *)argument[1];
    if (argument[2] > MAX_VECTORS)
        return -EINVAL;
    if (!space_touch(argument[1], argument[2] * sizeof *vectors, PROT_READ))
        return -EFAULT;
    long total = 0;
    for (u64 index = 0; index < argument[2]; index++) {
        long done = transfer((u64[]){argument[0], vectors[index].buffer, vectors[index].size});
        if (done < 0)
            return total ? total : done;
        total += done;
    }
    return total;
}

static long readv(const u64 *argument) { return each_vector(read, argument); }
static long writev(const u64 *argument) { return each_vector(write, argument); }

static long on_stream(const u64 *argument, long answer) {
    return (unsigned)argument[0] < STREAMS ? answer : -EBADF;
}

static long close(const u64 *argument) { return on_stream(argument, 0); }
static long lseek(const u64 *argument) { return on_stream(argument, -ESPIPE); }
static long ioctl(const u64 *argument) { return on_stream(argument, -ENOTTY); }

static long fstat(const u64 *argument) {
    const struct status {
        u64 device, inode;
        u32 mode, links, user, group;
        u64 special, padding, size;
        u32 block_size, rest[17];
    } pipe = {.mode = 0010600, .links = 1, .block_size = PAGE_SIZE};
    return on_stream(argument, 0) ?: copy_out(argument[1], &pipe, sizeof pipe);
}

static long no_such_file(const u64 *argument) {
    (void)argument;
    return -ENOENT;
}

static long newfstatat(const u64 *argument) {
    if (!space_touch(argument[1], 1, PROT_READ))
        return -EFAULT;
    return *(const char *)argument[1] ? -ENOENT : fstat((u64[]){argument[0], argument[2]});
}

const struct service_entry file_service[] = {
    {SYS_write, write},
    {SYS_writev, writev},
    {SYS_read, read},
    {SYS_readv, readv},
    {SYS_close, close},
    {SYS_lseek, lseek},
    {SYS_ioctl, ioctl},
    {SYS_fstat, fstat},
    {SYS_newfstatat, newfstatat},
    {SYS_openat, no_such_file},
    {SYS_faccessat, no_such_file},
    {SYS_readlinkat, no_such_file},
    {0},
};
