/* A position-independent program with no C library. It exits with 7 from wherever it is loaded. */
static volatile long status = 7;

__attribute__((noreturn)) void start(void) {
    register long a0 __asm__("a0") = status, a7 __asm__("a7") = 93;
    for (;;)
        __asm__ volatile("ecall" ::"r"(a0), "r"(a7));
}
