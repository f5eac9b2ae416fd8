/* The standard streams, which look like pipes. A stream's position is its number. */
#include "runtime/files/descriptors.h"
#include "runtime/loading/modules.h"

u64 standard_input_taken;

static long read_stream(struct file *file, u64 buffer, u64 size) {
    need(MODULE_UART);
    return hooks.read_stream(file, buffer, size);
}

static long write_stream(struct file *file, u64 buffer, u64 size) {
    need(MODULE_UART);
    return hooks.write_stream(file, buffer, size);
}

static u64 unread(struct file *file) {
    return file->position ? 0 : launch.standard_input.size - standard_input_taken;
}

/* All the input is there from the start, as if its writer had ended. */
static u32 poll_stream(struct file *file) {
    return file->position ? WRITABLE : POLLHUP | (unread(file) ? READABLE : 0);
}

const struct file_kind stream_kind = {S_IFIFO,      sizeof(struct file), read_stream,
                                      write_stream, poll_stream,         .unread = unread};

struct file *stream_new(u64 number, u64 flags) {
    struct file *file =
        file_new(&stream_kind, (flags & ~O_ACCMODE) | (number ? O_WRONLY : O_RDONLY));
    file->position = number;
    return file;
}

void open_standard_streams(void) {
    descriptors_copy(current); /* of none */
    for (u64 number = 0; number < 3; number++)
        descriptor_add(stream_new(number, 0), 0);
}
