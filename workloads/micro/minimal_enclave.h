// The enclave of SERVAS's Table 2, on the page tables of the Linux process that makes it. It has a
// page of code and one of stack, and gives back the cycle at which it was entered.
#pragma once

#include "../common/driver.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "teesim/servas.h"

#define PAGE 0x1000
#define ENCLAVE_BASE 0x2000000000
#define TEXT_OF(value) #value
#define TEXT(value) TEXT_OF(value)

enum { ECREATE, FIRST_EENTER, EENTER, DESTROY }; // among the monitor's common calls
enum { STOPPED_BY_EEXIT = 3 };
_Static_assert(SERVAS_EEXIT == 65 && ASK_CYCLES == 0, "as the code below has them");

// A struct image_header, and then the code.
// clang-format off
__asm__(".pushsection .rodata\n"
        "minimal_image:\n"
        "   .asciz " TEXT(SERVAS_UNSEALED) "\n"
        "   .quad minimal_image_end - 1f, 0\n"
        "   .quad 0, 2 * " TEXT(PAGE) ", " TEXT(ENCLAVE_BASE) ", 2 * " TEXT(PAGE) ", 0\n"
        "   .zero 32\n"
        "1: li a6, 65\n"
        "   li a7, " TEXT(SERVAS_EXTENSION) "\n"
        "2: li a0, 0\n"
        "   rdcycle a1\n"
        "   ecall\n"
        "   j 2b\n"
        "minimal_image_end:\n"
        ".popsection");
// clang-format on
extern const char minimal_image[], minimal_image_end[];

struct answer {
    long first;
    unsigned long second;
};

// The third argument is the first again: ecreate takes that as an input of no bytes.
static inline struct answer call_from_process(unsigned long function, unsigned long first,
                                              unsigned long second, unsigned long fifth) {
    register unsigned long a0 __asm__("a0") = first, a1 __asm__("a1") = second;
    register unsigned long a2 __asm__("a2") = first, a3 __asm__("a3") = 0, a4 __asm__("a4") = fifth;
    register unsigned long a6 __asm__("a6") = function, a7 __asm__("a7") = SERVAS_EXTENSION;
    __asm__ volatile(".word %2"
                     : "+r"(a0), "+r"(a1)
                     : "i"(SERVAS_INSTRUCTION), "r"(a2), "r"(a3), "r"(a4), "r"(a6), "r"(a7)
                     : "memory");
    return (struct answer){(long)a0, a1};
}

// Linux chooses their frames.
enum { CODE, STACK, METADATA, IMAGE, PAGES };
static char (*pages)[PAGE];
static unsigned long frames[PAGES];

static inline unsigned long frame_behind(const void *page) {
    uint64_t entry = 0;
    int map = open("/proc/self/pagemap", O_RDONLY);
    pread(map, &entry, sizeof entry, (off_t)((uintptr_t)page / PAGE * sizeof entry));
    close(map);
    require(entry << 9, "no frames can be found; set host=linux, place=host and tee=servas");
    return (entry << 9 >> 9) * PAGE;
}

// Linux knows no types of page. But it copies an offset in /dev/mem into the entry unmasked, so
// the bits above the frame land where RVAS has the type.
static inline void map_for_enclave(int page) {
    int memory = open("/dev/mem", O_RDWR);
    char *place =
        mmap((char *)ENCLAVE_BASE + (long)page * PAGE, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
             MAP_SHARED | MAP_FIXED, memory,
             (off_t)(frames[page] | (unsigned long)RVAS_ENCLAVE << (RVAS_TYPE_SHIFT + 2)));
    require(place != MAP_FAILED, "cannot map /dev/mem");
    *(volatile char *)place = 0; // so that Linux marks it dirty now
    close(memory);
}

static inline void minimal_prepare(void) {
    pages = mmap(NULL, sizeof *pages * PAGES, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_LOCKED, -1, 0);
    require(pages != MAP_FAILED, "no memory");
    for (int page = 0; page < PAGES; page++)
        frames[page] = frame_behind(pages[page]);
    map_for_enclave(CODE);
    map_for_enclave(STACK);
    memcpy(pages[IMAGE], minimal_image, minimal_image_end - minimal_image);
}

static inline unsigned long minimal_create(void) {
    *(struct ecreate *)pages[METADATA] = (struct ecreate){.pages = 1};
    struct answer made = call_from_process(ECREATE, frames[IMAGE],
                                           minimal_image_end - minimal_image, frames[METADATA]);
    require(!made.first, "ecreate failed; set tee=servas");
    return made.second;
}

// Linux could not use its frames again with the enclave's tweak on them.
static inline void minimal_destroy(unsigned long enclave) {
    call_from_process(SERVAS_RECLAIM, frames[CODE], PAGE, 0);
    call_from_process(SERVAS_RECLAIM, frames[STACK], PAGE, 0);
    call_from_process(DESTROY, enclave, 0, 0);
}
