#include "monitor/core/protection/contiguous.h"

#include "common/settings.h"
#include "monitor/core/design.h"
#include "monitor/core/pool.h"
#include "monitor/core/sharing/segments.h"
#include "monitor/core/support/log.h"

u64 region_size;
static u64 *handed_out; /* of each enclave's region, by its id */

void contiguous_init(void) {
    region_size = settings.memory.region;
    handed_out = allocate_table(MAX_ENCLAVES + 1, sizeof *handed_out);
}

bool contiguous_create(const char *name, struct enclave *enclave,
                       bool (*claim)(struct enclave *enclave, u64 size)) {
    for (u64 size = pool.pinned_size; size < region_size; size += pool.chunk_size) {
        if (pool_next_lies_apart()) {
            log_unsupported("%s needs %lu contiguous MiB, which memory.fragmentation breaks up",
                            name, region_size >> 20);
            return false;
        }
    }
    handed_out[enclave->id] = pool.pinned_size;
    return claim(enclave, region_size);
}

bool runs_in_user_mode(const char *name, const struct enclave *enclave) {
    if (!enclave->user_mode)
        log_unsupported("%s runs enclaves only in user mode; set runtime.port=user", name);
    return enclave->user_mode;
}

u64 contiguous_grant(struct enclave *enclave) {
    u64 offset = handed_out[enclave->id];
    if (offset == region_size)
        return 0;
    handed_out[enclave->id] += pool.chunk_size;
    return enclave->pinned.base + offset;
}

bool add_buffers(const struct enclave *enclave, struct pmp_image *view, unsigned budget) {
    return (!enclave->buffer.size || pmp_add(view, enclave->buffer, READ_WRITE, true, budget)) &&
           (!enclave->marshalling.size ||
            pmp_add(view, enclave->marshalling, READ_WRITE, true, budget));
}

bool contiguous_view(const struct enclave *enclave, struct pmp_image *view, unsigned budget) {
    pmp_clear(view);
    bool fits = pmp_add(view, region_of(enclave), PMP_ALLOW, true, budget);
    fits &= add_buffers(enclave, view, budget);
    each_membership(member, enclave) {
        const struct segment *segment = member->segment;
        u64 rights = segment->remapped ? READ_WRITE : member->rights;
        member->entry = view->used;
        fits &= pmp_add(view, segment->span, rights, true, budget);
    }
    return fits;
}

void contiguous_enter(struct enclave *enclave) {
    struct pmp_image view;
    contiguous_view(enclave, &view, pmp_entries);
    pmp_load(&view);
}

bool contiguous_update(struct enclave *enclave) {
    struct pmp_image view;
    if (!contiguous_view(enclave, &view, pmp_entries)) {
        log_unsupported("enclave %lu has no PMP entry left for more shared memory, with "
                        "pmp.entries=%lu",
                        (u64)enclave->id, (u64)pmp_entries);
        return false;
    }
    if (enclave == this_hart()->enclave)
        pmp_load(&view);
    return true;
}
