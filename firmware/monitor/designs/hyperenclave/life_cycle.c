/* An enclave is made empty, gets its runtime page by page, and can run once it is initialised. */
#include "monitor/core/attestation/attestation.h"
#include "monitor/core/pool.h"
#include "monitor/core/sharing/segments.h"
#include "monitor/core/support/harts.h"
#include "monitor/designs/hyperenclave/hyperenclave.h"
#include "teesim/marks.h"

struct sbi_result ecreate(const u64 *argument) {
    struct span input = {argument[0], argument[1]};
    u64 mode = argument[2];
    if (mode >= MODES)
        return only(SBI_INVALID_PARAMETER);
    if (!below_pool(input))
        return only(SBI_INVALID_ADDRESS);
    struct enclave *enclave = enclave_create((struct span){HOST_BASE, 0}, input, mode != MODE_P);
    if (!enclave)
        return only(SBI_FAILED);
    struct secs *secs = secs_of(enclave);
    *secs = (struct secs){.mode = mode};
    sha256_begin(&secs->hash);
    sha256_add(&secs->hash, &mode, sizeof mode);
    if (memory_begin(enclave))
        return unless_zero(enclave->id);
    enclave_destroy(enclave);
    return only(SBI_FAILED);
}

static bool are_valid_flags(u64 flags) {
    bool only_writes = (flags & (PROT_READ | PROT_WRITE)) == PROT_WRITE;
    return flags == PAGE_TCS || ((flags & ~(u64)PROT_ALL) == PAGE_REGULAR && !only_writes);
}

/* A page is hashed where the host can no longer change it, and so without the lock. A P enclave
 * makes its own page tables, and so sets the protection itself. */
long eadd(struct enclave *enclave, u64 offset, struct span source, u64 flags) {
    struct secs *secs = secs_of(enclave);
    if (offset % PAGE_SIZE || offset >= RUNTIME_SIZE || source.size > PAGE_SIZE ||
        !are_valid_flags(flags))
        return SBI_INVALID_PARAMETER;
    if (!below_pool(source))
        return SBI_INVALID_ADDRESS;
    if (secs->initialised)
        return SBI_DENIED;
    u8 *page = memcpy((u8 *)enclave->pinned.base + offset, (const void *)source.base, source.size);
    if (enclave->user_mode)
        sv39_protect_in(&enclave->tables, 0, RUNTIME_BASE + offset,
                        (struct mapping){(u64)page, PAGE_SIZE}, flags & PROT_ALL);
    if (!is_measuring())
        return SBI_OK;
    enclave->state = ENCLAVE_BUSY;
    monitor_unlock();
    sha256_add(&secs->hash, &offset, sizeof offset);
    sha256_add(&secs->hash, &flags, sizeof flags);
    sha256_add(&secs->hash, page, PAGE_SIZE);
    monitor_lock();
    enclave->state = ENCLAVE_FRESH;
    return SBI_OK;
}

long einit(struct enclave *enclave, struct span buffer) {
    struct secs *secs = secs_of(enclave);
    long error = secs->initialised ? SBI_DENIED : check_buffer(buffer);
    if (error)
        return error;
    enclave->marshalling = buffer;
    mark_loan(buffer.base, buffer.size, enclave->id, PROT_READ | PROT_WRITE);
    sha256_end(&secs->hash, enclave->measurement);
    secs->initialised = true;
    return SBI_OK;
}
