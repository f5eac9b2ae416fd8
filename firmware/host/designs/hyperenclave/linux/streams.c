/* An enclave's image and its two output streams are files of Linux's. */
#include "host/designs/hyperenclave/linux/applications.h"

static int new_file(void) {
    int file = open("/", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    require(file >= 0, "a file for an enclave");
    return file;
}

/* Enclaves of one program share its image. */
void open_streams(struct application *application, u64 turn) {
    static int images[MAX_ENCLAVES];
    struct program program = program_for("table", turn);
    u64 first = 0;
    while (program_for("table", first).input != program.input)
        first++;
    if (!images[first]) {
        images[first] = new_file();
        require(write(images[first], (const void *)program.input, program.input_size) ==
                    (ssize_t)program.input_size,
                "an enclave's image");
    }
    application->input = images[first];
    application->outputs[0] = new_file();
    application->outputs[1] = new_file();
}

static long log_for(const struct application *application, u64 kind, u64 size) {
    return call(CALL_LOG_FOR, application->id, kind, (u64)application->buffer->ocall.bytes, size)
        .error;
}

long serve_stream(struct application *application, u64 function, u64 argument, u64 size) {
    u8 *bytes = application->buffer->ocall.bytes;
    if (size > OCALL_BYTES)
        return SBI_INVALID_PARAMETER;
    switch (function) {
    case SERVICE_READ_INPUT:
        return pread(application->input, bytes, size, (off_t)argument) == (ssize_t)size
                   ? SBI_OK
                   : SBI_INVALID_PARAMETER;
    case OCALL_WRITE:
        if (argument != RECORD_STDOUT && argument != RECORD_STDERR)
            return log_for(application, argument, size);
        return write(application->outputs[argument - RECORD_STDOUT], bytes, size) == (ssize_t)size
                   ? SBI_OK
                   : SBI_FAILED;
    case OCALL_RECEIVE: return 0;
    default: return SBI_DENIED;
    }
}

void close_streams(struct application *application) {
    for (u64 stream = 0; stream < COUNT_OF(application->outputs); stream++) {
        int file = application->outputs[stream];
        lseek(file, 0, SEEK_SET);
        for (ssize_t size; (size = read(file, application->buffer->ocall.bytes, PAGE_SIZE)) > 0;)
            log_for(application, RECORD_STDOUT + stream, size);
        close(file);
    }
}
