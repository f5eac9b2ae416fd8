/* Restartable sequences. glibc registers for them as each thread starts. */
#include "runtime/loading/modules.h"
#include "runtime/threads/threads.h"

/* The start of a struct rseq. */
struct sequence_area {
    u32 first_hart, hart;
    u64 section;
    u32 flags, node, concurrency_id;
};

#define AREA_SIZE 32

static long tell_hart(u32 first_hart, u32 hart) {
    struct sequence_area *area = (struct sequence_area *)current->rseq.address;
    if (!space_touch((u64)area, sizeof *area, PROT_WRITE))
        return -EFAULT;
    area->first_hart = area->concurrency_id = first_hart;
    area->hart = hart;
    return 0;
}

static long leave_section(void) {
    struct sequence_area *area = (struct sequence_area *)current->rseq.address;
    struct {
        u64 version_and_flags, start, size, abort;
    } section;
    u32 signature;
    if (!area->section)
        return 0;
    TRY(copy_in(&section, area->section, sizeof section));
    TRY(copy_in(&signature, section.abort - sizeof signature, sizeof signature));
    if (section.version_and_flags || signature != current->rseq.signature)
        return -EINVAL;
    area->section = 0;
    if (cpu->frame.pc - section.start < section.size)
        cpu->frame.pc = section.abort;
    return 0;
}

void restart_sequence(void) {
    current->rseq_is_due = false;
    if (current->rseq.address && (tell_hart(cpu->number, cpu->number) ?: leave_section())) {
        current->rseq.address = 0;
        need(MODULE_PROCESS);
        hooks.raise(SIGSEGV);
    }
}

SYSTEM_CALL(293, rseq, u64 address, u64 size, u64 flags, u64 signature) {
    enum { UNREGISTER = 1 };
    struct restartable *rseq = &current->rseq;
    if ((u32)flags > UNREGISTER)
        return -EINVAL;
    if (rseq->address || (u32)flags) {
        if (!address || address != rseq->address || (u32)size != rseq->size)
            return -EINVAL;
        if ((u32)signature != rseq->signature)
            return -EPERM;
        TRY((u32)flags ? tell_hart(0, ~0U) : -EBUSY);
        rseq->address = 0;
        return 0;
    }
    if ((u32)size < AREA_SIZE || address % AREA_SIZE)
        return -EINVAL;
    if (!space_touch(address, AREA_SIZE, PROT_WRITE))
        return -EFAULT;
    *rseq = (struct restartable){address, size, signature};
    return tell_hart(cpu->number, cpu->number);
}
