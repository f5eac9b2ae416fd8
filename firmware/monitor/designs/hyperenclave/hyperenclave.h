/* Between the files of this design. Those calls that give a number give an enum sbi_error. */
#pragma once

#include "common/designs/hyperenclave/calls.h"
#include "monitor/core/design.h"
#include "monitor/hypervisor/hypervisor.h"

/* SGX's thread control structure, and the part of its save area that the core's thread lacks. */
struct tcs {
    enum edge_stop stop; /* why it is out, if it waits for EDGE_EENTER */
    bool for_application, in_first_phase;
    u16 hart_bit; /* in a simulation, of where it ran last */
    struct fault exception;
};

/* SGX's enclave control structure. */
struct secs {
    struct sha256 hash;
    enum enclave_mode mode;
    bool initialised;
    u64 second_stage;
    struct tcs threads[MAX_HARTS];
};

extern struct secs controls[MAX_ENCLAVES + 1];

static inline struct secs *secs_of(const struct enclave *enclave) { return &controls[enclave->id]; }
static inline struct tcs *tcs_of(const struct thread *thread) {
    return &secs_of(thread->enclave)->threads[thread->number];
}

/* memory.c. The first three need the lock. */
void memory_init(void);
bool memory_begin(struct enclave *enclave);
void memory_end(struct enclave *enclave);
void serve_guest_fault(struct fault fault);
void map_monitor(struct enclave *enclave, u64 space);
bool is_monitors_page(u64 page);

/* life_cycle.c. These need the lock. */
struct sbi_result ecreate(const u64 *argument);
long eadd(struct enclave *enclave, u64 offset, struct span source, u64 flags);
long einit(struct enclave *enclave, struct span buffer);

/* switches.c. Each answers in this hart's frame. */
void enter_thread(u64 function, bool for_application);
void eexit(u64 stop, u64 target);
void exit_for_exception(struct fault fault);
void end_first_phase(void);

/* keys.c */
void keys_init(void);
struct sbi_result egetkey(const struct enclave *enclave, u64 word);

/* calls.c */
void serve_supervisor_call(void);
void serve_program_call(void);
extern bool has_delegated; /* by HYPER_DELEGATE */

/* simulation.c */
void simulation_init(void);
void note_remote_fence(void);
bool keeps_tlb(struct enclave *enclave, bool entering);
