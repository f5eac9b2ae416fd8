/* A TEE design: the operations through which the core isolates enclaves. Each image links one.
 * All but fault() run with the monitor's lock held.
 *
 * This is the core's main header. The core includes only itself, common/ and include/: it knows no
 * design and no binding. The headers beside this one are what plug-ins and bindings include. */
#pragma once

#include "monitor/core/lifecycle/enclave.h"

struct member;

enum verdict {
    FAULT_SERVED,  /* run the instruction again */
    FAULT_FOREIGN, /* the enclave may not make this access */
    FAULT_UNSUPPORTED,
};

struct design {
    /* Optional. Runs once at boot, when settings can be read. */
    void (*init)(void);

    /* Mandatory. Claims the enclave's pinned region from the pool, with whatever else it starts
     * with, and keeps the host out of it. To refuse, logs why with log_unsupported() and fails; the
     * core then frees what was claimed. */
    bool (*create)(struct enclave *enclave);

    /* Mandatory. Set this hart's protection for an enclave, and for the host. The core empties the
     * TLB. A design that changes the host's view sends REQUEST_PROTECTION to the other harts. */
    void (*enter)(struct enclave *enclave);
    void (*leave)(void);

    /* Mandatory, unless it has `metadata`. Gives the running enclave one more chunk, or 0. */
    u64 (*grant)(struct enclave *enclave);

    /* Optional. Forgets an enclave, whose memory the core has scrubbed and is about to free. */
    void (*revoke)(struct enclave *enclave);

    /* Optional. Serves an access fault of the running enclave; without it, all are foreign. */
    enum verdict (*fault)(struct enclave *enclave, struct fault fault);

    /* Optional. With fewer PMP entries than this, the monitor does not start the host. */
    unsigned fewest_pmp_entries;
    bool leaves_memory_unscrubbed; /* optional */

    /* Optional. Runs on each hart, before the first leave() there. */
    void (*init_hart)(void);

    /* Optional, as a pair: without them no chunk is transferred or migrated. The enclave has just
     * got the chunk, or is about to lose it. It is never pinned. None of the enclave's threads runs
     * again before enter(). */
    void (*gain)(struct enclave *enclave, u64 chunk);
    void (*lose)(struct enclave *enclave, u64 chunk);

    /* Optional. The running enclave says that this chunk of its own holds code. */
    void (*mark_code)(struct enclave *enclave, u64 chunk);

    /* Optional: without it no device is given. Likewise, for that entry of mmio.h's table. */
    void (*gain_device)(struct enclave *enclave, u64 slot);

    /* Optional. Asked after enter() and leave(), once the next domain's registers are loaded. If it
     * says so, the core does not empty the TLB at this switch. */
    bool (*keeps_tlb)(struct enclave *enclave, bool entering);

    /* Optional: without it no enclave gets a buffer or a segment. Those of this enclave, or its
     * rights to them, have changed; see segments.h. If it runs on this hart, loads its view again,
     * and the core fences. Its other harts get enter(). To refuse one more, logs why and fails. */
    bool (*update)(struct enclave *enclave);
    /* Optional. Which of OFFERS_SEGMENTS and OFFERS_REMAPPING it enforces, on this hardware. */
    unsigned (*segments)(void);

    /* Optional. A quicker update(), for when only this member's rights have changed. */
    void (*change_rights)(const struct member *member);

    /* Optional, as a pair. Keeps the host out of a new segment, or logs why it cannot; and forgets
     * one that the core has scrubbed and freed. */
    bool (*add_segment)(struct span span);
    void (*remove_segment)(struct span span);

    /* Optional. Whether the pool's boundary may be moved there. */
    bool (*may_end_pool_at)(u64 address);

    /* Optional: without it, physical_hosting. For enclaves in the host's processes, or its guests.
     */
    const struct hosting *hosting;
    /* Optional. With it the monitor has no tables of enclaves or threads, and no pool. */
    const struct metadata *metadata;
};

/* For a design whose host chooses all frames, and gives it the pages that it keeps its state in. */
struct metadata {
    /* For the call in this hart's frame. It is busy, and has its id. To refuse, logs why. */
    struct enclave *(*take_enclave)(void);
    struct enclave *(*find_enclave)(u64 id);                /* or NULL */
    void (*release_enclave)(struct enclave *enclave);       /* with its threads */
    struct thread *(*take_thread)(struct enclave *enclave); /* its next, or NULL */
    /* Lets this hart use those pages in place of the host's others, or the reverse. The monitor's
     * own memory and devices stay in reach. Gives what had been wanted before. */
    bool (*reach)(bool wanted);
};

/* An address, as an enclave names it in a call. For a party of NULL it is physical. */
struct named {
    const struct enclave *party;
    u64 address;
};

/* Where enclaves run, and how the core reaches them: beside the host (physical_hosting), inside its
 * processes, or as its guests. */
struct hosting {
    /* Mandatory, unless no enclave is ever created. With the lock: puts an image into a new
     * enclave, and measures it. To refuse, logs why. */
    bool (*load)(struct enclave *enclave, struct span image);
    /* Mandatory. Each call, with the pc past it. serve_call() has the core's own. */
    void (*call)(void);
    /* Mandatory. Each other exception of an enclave, and each of the host's that is not delegated.
     */
    void (*trap)(struct fault fault);
    /* Optional. A bit for each of the host's causes that is not delegated. */
    u64 host_traps;
    /* Mandatory, like load(). The first fails if an address leads nowhere. */
    bool (*copy)(struct named to, struct named from, u64 size);
    void (*scrub)(u64 address, u64 size);
    /* Optional. They are virtual machines. With neither this nor is_physical, they lie in
     * processes, with runtime.port=hosted. */
    bool guests;
    /* Optional. Each trap of any kind, in place of monitor_trap(). */
    void (*intercept)(struct fault fault);
    /* Optional. The setting by which the pool is cut, if that is not memory.chunk. */
    const char *chunk_setting;

    /* Optional. The monitor can use an enclave's addresses as they are, without copy(). */
    bool is_physical;
    /* Optional: without it, copy() alone decides. Whether the enclave may name `span` in a call. */
    bool (*may_use)(const struct enclave *enclave, struct span span);
    /* Optional, where the monitor keeps a user-mode enclave's page tables. The first gives its
     * satp, and the second an enum sbi_error. */
    u64 (*map_runtime)(struct enclave *enclave);
    long (*map_segment)(struct member *member, u64 page, u64 page_size, u64 space);
    /* Optional: without it, trap() gets CAUSE_INTERRUPT. Interrupts this hart's user-mode thread.
     */
    void (*interrupt)(struct hart *hart);
};

extern const struct design design;
extern const struct hosting physical_hosting;

/* Both tables are constant, so link-time optimisation makes each call through this a direct one. */
static inline const struct hosting *design_hosting(void) {
    return design.hosting ?: &physical_hosting;
}

static inline void reach_as_before(const bool *wanted) {
    if (design.metadata)
        design.metadata->reach(*wanted);
}
/* Until the end of the block. */
#define REACH_METADATA(wanted)                                                                     \
    [[gnu::cleanup(reach_as_before), maybe_unused]] const bool wanted_before =                     \
        design.metadata && design.metadata->reach(wanted)

static inline bool has_guests(void) { return design_hosting()->guests; }
static inline bool lies_in_processes(void) {
    return !design_hosting()->is_physical && !has_guests();
}

/* For init(). A plug-in looks a setting up by its key, and a wrong one stops the run. Built-in code
 * reads common/settings.h, where a wrong one stops the build. */
u64 setting(const char *key);
bool setting_is(const char *key, const char *word);
bool setting_is_on(const char *key);       /* false if the design does not have it */
void *allocate_table(u64 count, u64 size); /* zeroed, in the monitor's memory */
