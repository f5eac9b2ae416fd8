/* An agent is an enclave that does as the audit's host says, as a victim or as an intruder. It
 * reads an order from its input, carries it out, sends the result through a channel, and pauses. */
#pragma once

#include "common/abi.h"
#include "common/riscv.h"

/* Lesser numbers are the monitor's own calls. */
enum action {
    DO_LOCATE = 100,        /* () gives the root of its page tables */
    DO_MAP,                 /* (page, frame) */
    DO_LOAD,                /* (address) */
    DO_STORE,               /* (address, value) */
    DO_GIVE_THEN_STORE,     /* (peer, chunk, size, address, value) with no switch in between */
    DO_TRANSFER_THEN_STORE, /* (segment, name, rights, address, value) likewise */
    DO_START_ACCOMPLICE, /* (address, value) a second thread, which uses that word and then waits */
    DO_TRANSFER_WITH_ACCOMPLICE, /* (segment, name, rights) and then that thread stores the value */
    DO_READ_DEVICE,   /* (address, value) gives what a register that held the value holds after that
                       */
    DO_CALL,          /* (address) */
    DO_FIND_CONSTANT, /* () gives the address of a page of its code, which begins with BRAND */
    DO_TELL_BRAND,    /* () gives BRAND, as its image holds it */
    /* These name a value by its complement, so that only the victim's registers ever hold it. */
    DO_FILL_REGISTERS,   /* (~value, call, with sscratch?) gives how many kept it across the call */
    DO_SEARCH_REGISTERS, /* (~value) gives how many held it as the agent started */
    FIRST_PORT_ACTION,   /* from here on, for obey_on_port() */
};

struct order {
    u64 action, argument[5];
};

#define TRAPPED 100     /* a result's error, with the cause added */
#define KEPT_REGISTER 9 /* s1, in DO_READ_DEVICE */
#define BRAND 0x646e6172622d7961UL

/* A design that brings a port may define these, in designs/NAME/agent/PORT.c. The first is a second
 * try at a mapping that the port has refused. */
bool map_refused_frame(u64 page, u64 frame);
long obey_on_port(u64 action, const u64 *argument);
/* For the second of those. Gives the error of `revoke`, or else that of the store. */
long before_accomplice_stores(long (*revoke)(const u64 *), const u64 *argument);

union registers {
    struct frame frame;
    u64 all[32 + 32 + 1]; /* then f0 to f31, and fcsr */
};

void read_registers(union registers *registers);
/* Loads them all but sp, makes an ecall, and stores what they then hold. */
void ecall_with(union registers *registers);

static inline u64 count_holding(const union registers *registers, u64 complement) {
    u64 count = 0;
    for (u64 index = 0; index < COUNT_OF(registers->all); index++)
        count += registers->all[index] == ~complement;
    return count;
}
