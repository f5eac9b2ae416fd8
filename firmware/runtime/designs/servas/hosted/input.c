/* The program, its files and the modules are part of the image, and so are encrypted. The monitor
 * decrypts each piece when the runtime first needs it. */
#include "runtime/designs/design.h"
#include "runtime/designs/servas/hosted/hosted.h"
#include "runtime/loading/modules.h"
#include "runtime/runtime.h"

static long read_sealed(u64 buffer, u64 offset, u64 size) {
    struct extent plain = launch.standard_input;
    if (within(offset - plain.offset, size, 0, plain.size))
        return monitor_call(CALL_READ_INPUT, buffer, offset - plain.offset, size).error;
    if (monitor_call(SERVAS_DECRYPT, buffer, offset, size).error)
        program_kill(SIGKILL, "the host altered its image: offset 0x%lx does not decrypt", offset);
    return 0;
}

void design_start(void) { hooks.read_input = read_sealed; }
