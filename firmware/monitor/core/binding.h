/* What the monitor's core needs from the privilege level that it runs at, and what it offers it.
 * The core has no trap vector, CSR or boot code of its own. A binding, in a folder beside the
 * core's, supplies those. */
#pragma once

#include "common/abi.h"
#include "common/riscv.h"

struct enclave;
struct thread;

enum domain_kind { DOMAIN_HOST, DOMAIN_SUPERVISOR, DOMAIN_USER };

#ifdef HYPERVISOR
#define CONTEXT_CSRS 13
#else
#define CONTEXT_CSRS 12
#endif

/* All that a domain can see of a hart. */
struct context {
    struct frame frame;
    u64 fp[33];             /* f0 to f31, then fcsr */
    u64 csrs[CONTEXT_CSRS]; /* the binding's own business */
};

struct hart {
    struct frame frame; /* of the domain that trapped, and that the trap returns to */
    unsigned id;
    unsigned lock_depth;
    struct enclave *enclave; /* NULL while the host runs */
    struct thread *thread;
    u64 host_timer;
    /* While an enclave runs. */
    u64 ticks, next_tick, pause_at;
    struct context host;
};

struct fault {
    u64 cause, address;
};

struct host_start {
    u64 pc, argument;
};

static inline u64 root_in(u64 satp) { return satp << 20 >> 8; }
static inline bool in_upper_half(u64 address) { return (long)address < 0; }

/* The binding provides these. */
struct hart *this_hart(void);
void board_init(u64 device_tree);
void copy_tree_for_host(u64 device_tree);
void context_init(struct context *context, enum domain_kind kind, u64 pc, u64 satp);
void context_switch(struct context *save, const struct context *load); /* the caller fences */
void context_interrupt_host(void); /* raises its software interrupt on this hart, whoever runs */
u64 *context_saved_satp(struct context *context);
/* For the domain that trapped. */
void context_pass_on(struct fault fault); /* as if it had been delegated */
u64 context_satp(void);
void context_set_satp(u64 satp); /* empties the TLB */
bool context_is_supervisor(void);
void context_interrupt(void);
bool context_clear_interrupt(void); /* says whether it was raised */
void context_fence(void);           /* empties the TLB, of guests' entries too */
void context_show_timer(bool pending);
bool context_ignores_timer(void); /* its timer's interrupt is pending, and masked in sie */

void monitor_trap(struct fault fault); /* hands it to one of the core's functions below */
void ipi_send(unsigned hart);
void ipi_clear(void);
/* Serves the IPIs of firmware that shares the line, where a hart that this one waits for may wait.
 */
void ipi_poll(void);
bool has_hypervisor_extension(void);
u64 timer_now(void);
u64 timer_span(u64 nanoseconds); /* in the timer's own unit */
void timer_arm(u64 time);        /* or NEVER */
void console_put(char character);
_Noreturn void power_off(unsigned code);

/* The core provides these. */
void monitor_init(u64 blob);
struct host_start monitor_join(void); /* on a hart that the host has started */
void monitor_ecall(void);
void monitor_ipi(void);
void monitor_tick(void);
bool monitor_serves_host_faults(void); /* its access faults, that is */
u64 monitor_host_traps(void);          /* a bit for each cause that is not to be delegated to it */
void monitor_access_fault(struct fault fault);
void monitor_other_trap(struct fault fault); /* any other exception that is not delegated */
void monitor_user_trap(struct fault fault);  /* such a one, in a user-mode enclave */
_Noreturn void monitor_panic(const char *pattern, ...) __attribute__((format(printf, 1, 2)));
