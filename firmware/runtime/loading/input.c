/* What passes between the runtime and the host's memory. */
#include "runtime/loading/modules.h"
#include "runtime/runtime.h"
#include "runtime/threads/threads.h"

u64 physical_address(u64 address) {
    struct mapping page = port_lookup(address < RUNTIME_BASE ? cpu->space : 0, address);
    return page.frame + (address & (page.size - 1));
}

static long read_piece(u64 buffer, u64 offset, u64 size) {
    return hooks.read_input
               ? hooks.read_input(buffer, offset, size)
               : monitor_call(CALL_READ_INPUT, physical_address(buffer), offset, size).error;
}

static void write_piece(unsigned kind, u64 buffer, u64 size) {
    if (hooks.write_output && is_output(kind))
        hooks.write_output(kind, buffer, size);
    else
        monitor_call(CALL_LOG, kind, physical_address(buffer), size);
}

void read_input(u64 buffer, u64 offset, u64 size) {
    for (u64 done = 0, piece; done < size; done += piece) {
        piece = in_one_page(buffer + done, size - done);
        if (read_piece(buffer + done, offset + done, piece))
            program_kill(SIGKILL, "its input is cut short");
    }
}

void write_log(unsigned kind, u64 buffer, u64 size) {
    for (u64 done = 0, piece; done < size; done += piece) {
        piece = in_one_page(buffer + done, size - done);
        write_piece(kind, buffer + done, piece);
    }
}

void read_measured(struct object *object, const struct measured *part, const char *what) {
    struct sha256 hash;
    u8 digest[DIGEST_SIZE];
    begin_setup();
    sha256_begin(&hash);
    object->size = part->extent.size;
    for (u64 offset = 0; offset < object->size; offset += PAGE_SIZE) {
        u64 frame = object_byte(object, offset), size = in_one_page(offset, object->size - offset);
        if (!frame)
            out_of_memory();
        read_input(frame, part->extent.offset + offset, size);
        if (launch.verify)
            sha256_add(&hash, (const void *)frame, size);
    }
    if (launch.verify) {
        sha256_end(&hash, digest);
        if (memcmp(digest, part->digest, DIGEST_SIZE) != 0)
            program_kill(SIGKILL, "the host altered %s: it is not what was measured", what);
    }
    end_setup();
}
