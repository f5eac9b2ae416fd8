/* A long floating-point sum in a rounding mode of its own, which a careless switch would spoil. */
#include <stdio.h>

#ifndef ROUNDING
#define ROUNDING 0
#endif

int main(void) {
    __asm__ volatile("fsrmi %0" ::"i"(ROUNDING));
    volatile double step = 0.1 * (1 + ROUNDING);
    double sum = 0, product = 1;
    for (int round = 0; round < 100000; round++) {
        sum += step;
        product *= 1 + step / 65536;
    }
    printf("%a %a\n", sum, product);
    return 0;
}
