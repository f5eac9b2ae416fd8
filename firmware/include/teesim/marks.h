/* Marks: how any firmware tells teesim what it is doing.
 *
 * A mark is `slti x0, x0, KIND`, a HINT that hardware ignores, with its operands in a0 to a2. It
 * takes the time of any other ALU instruction. Marks decide what cycles are attributed to and what
 * the isolation checker expects, and never what anything costs. The checker heeds only those from
 * the monitor's mode. Enclaves are numbered from 1 to MARK_MAX_ENCLAVE. */
#ifndef TEESIM_MARKS_H
#define TEESIM_MARKS_H

#define MARK_PHASE 0x7e0  /* a0: enclave, a1: the phase that it now begins */
#define MARK_DOMAIN 0x7e1 /* a0: the enclave that runs from here on, or MARK_HOST */
#define MARK_OWNER 0x7e2  /* a0: address, a1: size, a2: new owner; from the monitor only */
#define MARK_REGION 0x7e3 /* a0: 1 where the region of interest begins, 0 where it ends */
/* For the checker alone. */
#define MARK_FREE_MEMORY 0x7e4 /* a0: address, a1: size, a2: MARK_HOST if that may use it */
#define MARK_OFFER 0x7e5       /* a0: address, a1: size, a2: the owner, who gives it up */
#define MARK_UNPROTECTED 0x7e6 /* no isolation is promised, so there is nothing to check */
#define MARK_LOAN 0x7e7        /* a0: address, a1: size, a2: the borrower, plus its rights << 16 */
/* For attribution alone. */
#define MARK_ACTIVITY 0x7e8 /* a0: what the running domain begins, or 0 to end the latest */
/* For the checker: tweaks keep domains apart, so an entry in a TLB grants nothing by itself. */
#define MARK_TWEAKED 0x7e9
/* For attribution alone. */
#define MARK_EXIT 0x7ea /* a0: why the guest that left this hart did so, or EXIT_SERVED */
/* From machine mode: HS-mode is the monitor's too, from here on and on every hart. */
#define MARK_HYPERVISOR 0x7eb
/* For attribution alone. */
#define MARK_CHORE 0x7ec /* a0: the chore, a1: 1 where it begins, 0 where it ends */
/* For the watchdog: a program that spins while a timer of its own is set is waiting, not stuck. */
#define MARK_ALARM 0x7ed /* a0: enclave, a1: whether such a timer is set */

#define MARK_HOST 0
#define MARK_MAX_ENCLAVE 0xfffd
#define MARK_MONITOR 0xfffe
#define MARK_NOBODY 0xffff

#define LOAN_JOINT 8

#define PHASE_CREATE 0
#define PHASE_RUN 1
#define PHASE_DESTROY 2
#define PHASE_DONE 3

#define CHORE_SETUP 0     /* done once, so it counts as PHASE_CREATE whenever it happens */
#define CHORE_ZEROING 1   /* of memory that is about to be used */
#define CHORE_SCRUBBING 2 /* of memory that is given up; it takes in any zeroing inside it */
#define CHORES 3

#define ACTIVITY_USE 1 /* writing and reading the data */
#define ACTIVITY_COPY 2
#define ACTIVITY_ENCRYPTION 3
#define ACTIVITY_MAPPING 4
#define ACTIVITY_FENCE 5
#define ACTIVITY_PROTECTION 6
#define ACTIVITY_SWITCH 7

#define EXIT_SERVED 0
#define EXIT_TIMER 1
#define EXIT_DEVICE 2
#define EXIT_SHARED_FAULT 3
#define EXIT_PAGE_FAULT 4  /* for which a free page was at hand */
#define EXIT_BLOCK_FAULT 5 /* that took a new block of them */
#define EXIT_POOL_FAULT 6  /* for which the pool had to grow */

#if defined(__riscv) && !defined(__ASSEMBLER__)

#define TEESIM_MARK(kind, first, second, third)                                                    \
    do {                                                                                           \
        register unsigned long mark_a0 __asm__("a0") = (first);                                    \
        register unsigned long mark_a1 __asm__("a1") = (second);                                   \
        register unsigned long mark_a2 __asm__("a2") = (third);                                    \
        __asm__ volatile("slti x0, x0, %0" ::"i"(kind), "r"(mark_a0), "r"(mark_a1), "r"(mark_a2)   \
                         : "memory");                                                              \
    } while (0)

static inline void mark_phase(unsigned long enclave, unsigned long phase) {
    TEESIM_MARK(MARK_PHASE, enclave, phase, 0);
}

static inline void mark_domain(unsigned long domain) { TEESIM_MARK(MARK_DOMAIN, domain, 0, 0); }

static inline void mark_owner(unsigned long address, unsigned long size, unsigned long owner) {
    TEESIM_MARK(MARK_OWNER, address, size, owner);
}

/* At boot. `user` is MARK_NOBODY, or MARK_HOST in a design whose host may use all free memory. */
static inline void mark_free_memory(unsigned long address, unsigned long size, unsigned long user) {
    TEESIM_MARK(MARK_FREE_MEMORY, address, size, user);
}

/* Until this hart leaves the monitor, mark_owner() may hand these on with their contents. */
static inline void mark_offer(unsigned long address, unsigned long size, unsigned long giver) {
    TEESIM_MARK(MARK_OFFER, address, size, giver);
}

/* From this instant the borrower has these rights to memory that stays another's: 1 to read, plus 2
 * to write, plus 4 to run. 0 ends the loan, as does a new owner or the borrower's end. A segment
 * that enclaves share is the monitor's. It may have one writer or else any number of readers,
 * unless the rights include LOAN_JOINT. */
static inline void mark_loan(unsigned long address, unsigned long size, unsigned long borrower,
                             unsigned long rights) {
    TEESIM_MARK(MARK_LOAN, address, size, borrower | rights << 16);
}

/* Activities nest. They count from the first mark_region_begin() to the last mark_region_end(). */
static inline void mark_begin(unsigned long activity) {
    TEESIM_MARK(MARK_ACTIVITY, activity, 0, 0);
}
static inline void mark_end(void) { TEESIM_MARK(MARK_ACTIVITY, 0, 0, 0); }

/* Chores nest, and pause while their domain is off the hart. */
static inline void mark_chore_begin(unsigned long chore) { TEESIM_MARK(MARK_CHORE, chore, 1, 0); }
static inline void mark_chore_end(unsigned long chore) { TEESIM_MARK(MARK_CHORE, chore, 0, 0); }

static inline void mark_alarm(unsigned long enclave, unsigned long is_set) {
    TEESIM_MARK(MARK_ALARM, enclave, is_set, 0);
}

/* The way out of a guest ends where the reason is marked, and the way in begins at EXIT_SERVED. */
static inline void mark_exit(unsigned long reason) { TEESIM_MARK(MARK_EXIT, reason, 0, 0); }

static inline void mark_unprotected(void) { TEESIM_MARK(MARK_UNPROTECTED, 0, 0, 0); }
static inline void mark_hypervisor(void) { TEESIM_MARK(MARK_HYPERVISOR, 0, 0, 0); }
static inline void mark_tweaked(void) { TEESIM_MARK(MARK_TWEAKED, 0, 0, 0); }

/* With roi.begin=mark and roi.end=mark, these bound the whole result. */
static inline void mark_region_begin(void) { TEESIM_MARK(MARK_REGION, 1, 0, 0); }
static inline void mark_region_end(void) { TEESIM_MARK(MARK_REGION, 0, 0, 0); }

#endif
#endif
