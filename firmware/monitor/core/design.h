/* A TEE design: the operations through which the core isolates enclaves. Each image links one.
 * All but fault() run with the monitor's lock held. */
#pragma once

#include "monitor/core/enclave.h"

struct member;

enum verdict {
    FAULT_SERVED,  /* run the instruction again */
    FAULT_FOREIGN, /* the enclave may not make this access */
    FAULT_UNSUPPORTED,
};

struct design {
    /* Optional. Runs once at boot, when settings can be read. */
    void (*init)(void);

    /* Claims the enclave's pinned region from the pool, with whatever else it starts with, and
     * keeps the host out of it. To refuse, logs why with log_unsupported() and fails; the core then
     * frees what was claimed. */
    bool (*create)(struct enclave *enclave);

    /* Set this hart's protection for an enclave, and for the host. The core empties the TLB.
     * A design that changes the host's view sends REQUEST_PROTECTION to the other harts. */
    void (*enter)(struct enclave *enclave);
    void (*leave)(void);

    /* Gives the running enclave one more chunk, or 0. */
    u64 (*grant)(struct enclave *enclave);

    /* Optional. Forgets an enclave, whose memory the core has scrubbed and is about to free. */
    void (*revoke)(struct enclave *enclave);

    /* Optional. Serves an access fault of the running enclave; without it, all are foreign. */
    enum verdict (*fault)(struct enclave *enclave, struct fault fault);

    /* With fewer PMP entries than this, the monitor does not start the host. */
    unsigned fewest_pmp_entries;
    bool leaves_memory_unscrubbed;

    /* Optional. Runs on each hart, before the first leave() there. */
    void (*init_hart)(void);

    /* Optional, as a pair: without them no chunk is transferred or migrated. The enclave has just
     * got the chunk, or is about to lose it. It is never pinned. None of the enclave's threads runs
     * again before enter(). */
    void (*gain)(struct enclave *enclave, u64 chunk);
    void (*lose)(struct enclave *enclave, u64 chunk);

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

    /* Optional. For enclaves that lie inside the host's processes, or are its guests. */
    const struct hosting *hosting;
};

/* An address, as an enclave names it in a call. For a party of NULL it is physical. */
struct named {
    const struct enclave *party;
    u64 address;
};

/* Such an enclave does not name its memory by physical address, so the core leaves these to the
 * design. */
struct hosting {
    /* With the lock: puts an image into a new enclave, and measures it. To refuse, logs why. */
    bool (*load)(struct enclave *enclave, struct span image);
    /* Each call, in place of serve_call(), with the pc past it. */
    void (*call)(void);
    /* Each other exception of an enclave, and each of the host's that is not delegated. */
    void (*trap)(struct fault fault);
    u64 host_traps; /* a bit for each cause that is not delegated */
    bool (*copy)(struct named to, struct named from, u64 size);
    void (*scrub)(u64 address, u64 size);
    bool guests; /* they are virtual machines; or else in processes, with runtime.port=hosted */
    /* Optional. Each trap of any kind, in place of monitor_trap(). */
    void (*intercept)(struct fault fault);
    const char *chunk_setting; /* optional: what the pool is cut by, if not by memory.chunk */
    /* Optional, as a pair. Keeps the running thread's integer and floating-point registers across a
     * switch, in place of its context. The second fails for a thread that has not run yet. */
    void (*save_registers)(void);
    bool (*load_registers)(void);
};

extern const struct design design;

static inline bool has_guests(void) { return design.hosting && design.hosting->guests; }
static inline bool lies_in_processes(void) { return design.hosting && !design.hosting->guests; }

/* For init(). */
u64 setting(const char *key);
bool setting_is(const char *key, const char *word);
bool setting_is_on(const char *key);       /* false if the design does not have it */
void *allocate_table(u64 count, u64 size); /* zeroed, in the monitor's memory */
