/* HyperEnclave's edge: the calls between an application, its enclave and the monitor.
 * teesim/sdk.h makes ECALLs and OCALLs of them. */
#ifndef TEESIM_EDGE_H
#define TEESIM_EDGE_H

/* `csrr zero, hgatp`, which traps to the monitor from every mode that a domain can have. It takes
 * the function in a6 and this in a7, and gives an error in a0 and a value in a1. */
#define EDGE_INSTRUCTION 0x68002073
#define EDGE_EXTENSION 0x08544545
#define EDGE_NOT_NOW (-10)

enum edge_function {
    /* From the host or its application. Both give a stop, or EDGE_NOT_NOW if it is the other's turn
     * or that of the other function. */
    EDGE_ERESUME = 2, /* (enclave, thread) after an asynchronous exit, or EDGE_HANDLED */
    EDGE_EENTER = 96, /* (enclave, thread) after an EDGE_EEXIT, or EDGE_EXCEPTION */
    /* From an enclave. */
    EDGE_EEXIT,   /* (stop, target) gives the next target: the address after that EDGE_EENTER. 0
                   * stands for it, and any other target ends the enclave. */
    EDGE_EGETKEY, /* (0 to 3) gives that word of its sealing key */
    /* From an application to its kernel, by ecall. */
    EDGE_FORWARD, /* (error, stop) has it deal with those, and gives the function to go on with */
};

enum edge_stop {
    EDGE_NO_STOP,
    EDGE_RETURNED = 0x103,  /* it waits for an ECALL */
    EDGE_OCALL = 0x203,     /* for its application */
    EDGE_SERVICE = 0x303,   /* an OCALL of its runtime, for the kernel */
    EDGE_EXCEPTION = 0x403, /* an asynchronous exit; entering it runs the first phase */
    EDGE_HANDLED = 0x503,   /* which is over, and resuming it runs the second */
};

/* A system call of the runtime, on either side: maps the marshalling buffer at EDGE_BUFFER. */
#define EDGE_OPEN 254
#define EDGE_BUFFER 0x3f80000000UL
#define EDGE_RESERVED 0x8000UL /* at its start, and not for parameters */

/* Another, in a P enclave: (code, size) has the calling hart run a copy of that code at each
 * illegal instruction, in supervisor mode. It may change t0 and sepc, and ends with `jr t1`. */
#define EDGE_SET_HANDLER 255
#define EDGE_HANDLER_SIZE 256

/* It begins the buffer, and so is the host's to spoil. */
struct edge_shared {
    unsigned long enclave, marshals; /* from the kernel; the second is hyperenclave.marshalling */
    unsigned long used;              /* the application has taken the buffer up to here */
    struct edge_parameters {
        unsigned long number, address, size;
        long result;
    } ecall, ocall;
};

struct edge_answer {
    long error;
    unsigned long value;
};

#define EDGE_CALL(instruction, function, first, second)                                            \
    ({                                                                                             \
        register unsigned long edge_a0 __asm__("a0") = (first), edge_a1 __asm__("a1") = (second);  \
        register unsigned long edge_a6 __asm__("a6") = (function);                                 \
        register unsigned long edge_a7 __asm__("a7") = EDGE_EXTENSION;                             \
        __asm__ volatile(".insn 4, %4"                                                             \
                         : "+r"(edge_a0), "+r"(edge_a1)                                            \
                         : "r"(edge_a6), "r"(edge_a7), "i"(instruction)                            \
                         : "memory");                                                              \
        (struct edge_answer){(long)edge_a0, edge_a1};                                              \
    })

#endif
