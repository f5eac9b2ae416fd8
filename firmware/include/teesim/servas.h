/* SERVAS's calls, for the host, the runtime and programs. docs/designs/servas.md describes the
 * design.
 *
 * They are further functions of SBI_ENCLAVE. An enclave makes them with ecall, and so does the
 * host's kernel. A process uses the illegal instruction SERVAS_INSTRUCTION: under Linux for any of
 * the host's calls, and on the built-in host for eenter and SERVAS_NULL alone.
 *
 * ecreate is CALL_CREATE (image, its size, input, its size, page for metadata). eenter is
 * CALL_ENTER and then CALL_RESUME (enclave, thread, answer, satp or 0 for the caller's).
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
    /* From an enclave. It names contiguous frames by an address at which the host offers them:
     * where its process may write them as normal memory. */
    SERVAS_EEXIT,       /* (request, number) gives the answer of the next eenter */
    SERVAS_EPREPARE,    /* (view, frames, size) as zeroes; shared data gets the secret in USID */
    SERVAS_EDESTROY,    /* (view, frames, size) fails unless that is the view that they have */
    SERVAS_EMOD,        /* (view, frames, size, new view) likewise, and keeps their contents */
    SERVAS_ACCEPT,      /* (view, frames, size) likewise, for data that another has shared */
    SERVAS_EGETSEALKEY, /* (address for 16 bytes) the same for the same image on the same chip */
    SERVAS_AGREE,       /* (enclave, address for a struct agreement) */
    SERVAS_DECRYPT,     /* (address, offset, size) up to a page of the rest of its image */
    /* From the host, with physical addresses. A record is SERVAS_RECORD_SIZE aligned bytes of its
     * RAM, in a line that becomes the monitor's. */
    SERVAS_SWAP_OUT, /* (enclave, view, frame, address for the ciphertext, record) */
    SERVAS_SWAP_IN,  /* (enclave, any frame, address of the ciphertext, record) works only once */
    SERVAS_FENCE,    /* (enclave) empties the TLBs where it runs, for a process, which cannot */
    SERVAS_RECLAIM,  /* (frames, size) makes normal zeroes of those that have an enclave's tweak */
};

/* Where the host offers a frame to an enclave of the library OS. */
#define SERVAS_OFFERED(frame) (0xffffffe000000000 + (frame))

/* The host puts this at the start of the first page that it gives for metadata. */
struct ecreate {
    unsigned long satp;  /* of the tables that map the image's pages, or 0 for the caller's */
    unsigned long pages; /* for metadata, from this one on: one for each thread that may start */
    unsigned long pinned_base, pinned_size; /* only passed on to the enclave */
};

/* An image is this and then its code and data, under Ascon-AEAD128. */
struct image_header {
    unsigned char nonce[16], tag[16];
    /* The associated data. */
    unsigned long shared_size;      /* of its first pages, which its instances share */
    unsigned long loaded_size;      /* with the zeroes that follow it, such as its stack */
    unsigned long base, range_size; /* its MRange. It starts at the base. */
    unsigned long sealed_input; /* where the blocks of SERVAS_DECRYPT begin in its input, or 0 */
    unsigned char launch_digest[32]; /* all that CALL_MEASURE accepts */
};

/* A Linux program may carry images of its own, with this as the nonce and the size of what follows
 * the header as the tag's first word. The harness encrypts them in its file, as a signing tool
 * would. */
#define SERVAS_UNSEALED "not yet sealed!"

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
    ASK_CHUNK,   /* from the monitor too, for CALL_ALLOCATE: gives frames, and offers them */
    ASK_SHARED,  /* likewise, the same for each who names this number; page_number is how many */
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
