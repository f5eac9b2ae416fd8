/* What the monitor's core needs from the privilege level that it runs at, and what it offers it.
 * The core has no trap vector, CSR or boot code of its own; machine/ is the binding for bare
 * machine mode. */
#pragma once

#include "common/abi.h"
#include "common/riscv.h"

struct enclave;

enum domain_kind { DOMAIN_HOST, DOMAIN_SUPERVISOR, DOMAIN_USER };

/* All that a domain can see of a hart. */
struct context {
    struct frame frame;
    u64 fp[33];   /* f0 to f31, then fcsr */
    u64 csrs[12]; /* the binding's own business */
};

struct hart {
    struct frame frame; /* of the domain that trapped, and that the trap returns to */
    unsigned id;
    unsigned lock_depth;
    unsigned ticks;          /* since the enclave was entered */
    struct enclave *enclave; /* NULL while the host runs */
    struct context host;     /* while an enclave runs */
};

struct fault {
    u64 cause, address;
};

struct host_start {
    u64 pc, argument;
};

/* The binding provides these. */
struct hart *this_hart(void);
void context_init(struct context *context, enum domain_kind kind, u64 pc, u64 satp);
void context_switch(struct context *save, const struct context *load); /* empties the TLB */
u64 context_satp(void);
void context_interrupt_host(void); /* raises its software interrupt on this hart */
void ipi_send(unsigned hart);
void ipi_clear(void);
void timer_start(u64 nanoseconds);
void timer_stop(void);
void console_put(char character);
_Noreturn void power_off(unsigned code);

/* The core provides these. */
void monitor_init(u64 blob);
struct host_start monitor_join(void); /* on a hart that the host has started */
void monitor_ecall(void);
void monitor_ipi(void);
void monitor_tick(void);
void monitor_access_fault(struct fault fault);
void monitor_user_trap(struct fault fault); /* any other exception in a user-mode enclave */
_Noreturn void monitor_panic(const char *pattern, ...) __attribute__((format(printf, 1, 2)));
