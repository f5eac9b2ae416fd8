/* A P enclave's own handler of illegal instructions, which no signal stands between. */
#include "runtime/runtime.h"
#include "runtime/threads/threads.h"
#include "teesim/edge.h"

#define QUOTED(value) CSR_TEXT(value)

void bare_vector(void);
extern u8 bare_handler[EDGE_HANDLER_SIZE];

static_assert(CAUSE_ILLEGAL_INSTRUCTION == 2);

/* It stands before the supervisor port's vector, and like that finds the frame in sscratch. */
__asm__(".pushsection .text\n"
        ".weak trap_vector\n"
        ".hidden trap_vector\n"
        ".balign 4\n"
        "bare_vector:\n"
        "    csrrw sp, sscratch, sp\n"
        "    sd t0, 8 * 5(sp)\n"
        "    csrr t0, scause\n"
        "    addi t0, t0, -2\n"
        "    bnez t0, 1f\n"
        "    sd t1, 8 * 6(sp)\n"
        "    jal t1, bare_handler\n"
        "    ld t0, 8 * 5(sp)\n"
        "    ld t1, 8 * 6(sp)\n"
        "    csrrw sp, sscratch, sp\n"
        "    sret\n"
        "1:  ld t0, 8 * 5(sp)\n"
        "    csrrw sp, sscratch, sp\n"
        "    j trap_vector\n"
        "bare_handler:\n"
        "    .skip " QUOTED(EDGE_HANDLER_SIZE) "\n"
                                               ".popsection");

/* A supervisor cannot run the program's pages, so the code is copied into the runtime's. Only a
 * runtime in user mode may look up a page with the monitor. */
SYSTEM_CALL(EDGE_SET_HANDLER, edge_set_handler, u64 code, u64 size) {
    if (!monitor_call(CALL_LOOKUP, RUNTIME_BASE).error)
        return -EPERM;
    TRY(!size || size > EDGE_HANDLER_SIZE ? -EINVAL : copy_in(bare_handler, code, size));
    fence_code_everywhere();
    csr_write(stvec, bare_vector);
    return 0;
}
