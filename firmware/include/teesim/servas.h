/* SERVAS's calls, for the host, the runtime and programs. docs/designs/servas.md describes the
 * design.
 *
 * They are further functions of SBI_ENCLAVE, whose CALL_CREATE is ecreate. An enclave makes them
 * with ecall, and so does the host's kernel. A process of the host uses the illegal instruction
 * SERVAS_INSTRUCTION, for CALL_ENTER and CALL_RESUME (eenter) and SERVAS_NULL alone.
 *
 * An enclave names its memory in every call by a virtual address. A view is how one page is seen:
 * its virtual address, plus its type << SERVAS_TYPE_SHIFT, plus its protection. */
#ifndef TEESIM_SERVAS_H
#define TEESIM_SERVAS_H

#include "teesim/rvas.h"

#define SERVAS_EXTENSION 0x08544545 /* SBI_ENCLAVE */
#define SERVAS_INSTRUCTION 0xff
#define SERVAS_TYPE_SHIFT 4

#ifndef __ASSEMBLER__

enum servas_function {
    /* From anyone. */
    SERVAS_NULL = 64,
    /* From an enclave. A frame is its own, or for shared data in a segment that it has joined. */
    SERVAS_EEXIT,       /* (request, number) gives the third argument of the next eenter */
    SERVAS_EPREPARE,    /* (view, frame, size) as zeroes; shared data gets the secret in USID */
    SERVAS_EDESTROY,    /* (view, frame, size) fails unless that is the view that they have */
    SERVAS_EMOD,        /* (view, frame, size, new view) likewise, and keeps their contents */
    SERVAS_EGETSEALKEY, /* (address for 16 bytes) the same for the same image on the same chip */
    SERVAS_AGREE,       /* (enclave, address for a struct agreement) */
    SERVAS_SHARE,       /* (key, size) gives a segment that all its members may write */
    /* From the host's kernel. A record is SERVAS_RECORD_SIZE aligned bytes of its RAM, in a line
     * that becomes the monitor's. */
    SERVAS_LOCATE,   /* (enclave) gives its pinned region, which past RUNTIME_SIZE is the host's */
    SERVAS_SWAP_OUT, /* (enclave, view, frame, address for the ciphertext, record) */
    SERVAS_SWAP_IN,  /* (enclave, frame, address of the ciphertext, record) works only once */
};

#define SERVAS_RECORD_SIZE 64

/* Two enclaves that name each other get the same secret, and no third can. */
struct agreement {
    unsigned long secret[2];
    unsigned char measurement[32]; /* of the one named */
};

/* What an enclave wants of its host. The eenter that it ends gives the request as its stop, and
 * the number in place of an error. Nothing that the host does or answers is trusted. */
enum servas_wish {
    ASK_CYCLES, /* gives the cycle at which the process got control */
    ASK_MAP,    /* the number is the frame, plus its type << 56; 1 or 512 pages */
    ASK_UNMAP,
    ASK_HIDE, /* unmaps whatever leads from these pages to that frame, in every space */
    ASK_NEW_SPACE,
    ASK_FREE_SPACE,
    ASK_SWITCH_SPACE,
    ASK_SWAP_IN, /* only from the monitor, for an access to a page that is swapped out */
};

union servas_request {
    unsigned long word;
    struct {
        unsigned long stop : 8, wish : 4, protection : 3, space : 6, pages : 10;
        long page_number : 27;
    };
};

/* For a program. Gives 0 or an SBI error, and replaces the second argument by the value. */
static inline long servas_call(enum servas_function function, unsigned long first,
                               unsigned long *second) {
    register unsigned long a0 __asm__("a0") = first, a1 __asm__("a1") = *second;
    register unsigned long a6 __asm__("a6") = function, a7 __asm__("a7") = SERVAS_EXTENSION;
    __asm__ volatile("ecall" : "+r"(a0), "+r"(a1) : "r"(a6), "r"(a7) : "memory");
    *second = a1;
    return (long)a0;
}

#endif
#endif
