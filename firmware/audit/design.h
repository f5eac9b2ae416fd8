/* What the audit must know of a design that has a part in the host, and that design's own attacks.
 * Both go in firmware/audit/designs/NAME/. Every member but the first is optional. */
#pragma once

#include "host/builtin/design.h"

struct agent;
union registers;

struct audit_design {
    const struct host_design *host; /* the rest applies if the host has chosen this */
    bool runs_through_host;         /* an agent needs that one's run(), and not just a call */

    /* Loads the page tables that a direct call to enter the agent needs. */
    void (*use_tables)(const struct agent *agent);
    /* Gives the root of a new agent's second stage. With this, agents are guests. */
    u64 (*find_second_stage)(struct agent *agent);
    /* Where the first enclave's registers are kept, if not in the monitor's own memory. */
    struct mapping (*saved_registers)(void);
    /* Alters the runtime's image, if that is not plain code, and concludes. */
    void (*alter_image)(void);

    /* In place of the monitor's calls, where the host runs agents by itself. The last leaves in
     * `seen` the registers that the host gets to see, with the call's result in a0 and a1. */
    long (*listen)(const u64 argument[5]);
    void (*destroy)(u64 id);
    void (*resume)(const struct agent *agent, union registers *seen);
};

/* Neither this nor an ATTACK() is const, since the linker would then put it before the entry. */
#define AUDIT_DESIGN                                                                               \
    [[gnu::used, gnu::retain, gnu::section("audit_designs")]] static struct audit_design this_design

extern struct audit_design audit_design; /* all zeroes for a design that has none */

static inline bool agents_are_guests(void) { return audit_design.find_second_stage; }
