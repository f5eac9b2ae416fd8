/* The standard streams. Output is framed in the log, which leaves through the UART once the
 * measurement is over. Input comes from the host, and is not measured. */
#include "runtime/files/descriptors.h"
#include "runtime/loading/modules.h"
#include "runtime/runtime.h"

static_assert(RECORD_STDOUT == 1 && RECORD_STDERR == 2,
              "an output's position is its kind of record");

static long read_stream(struct file *file, u64 buffer, u64 size) {
    size = min(size, file->kind->unread(file));
    read_input(buffer, launch.standard_input.offset + standard_input_taken, size);
    standard_input_taken += size;
    return size;
}

static long write_stream(struct file *file, u64 buffer, u64 size) {
    write_log(file->position, buffer, size);
    return size;
}

void module_start(void) {
    hooks.read_stream = read_stream;
    hooks.write_stream = write_stream;
}
