// Transforms a signal and transforms it back, in double precision. It never divides.
#include <math.h>

#include "unseen.h"

enum { BITS = 10, POINTS = 1 << BITS };

static struct complex {
    double re, im;
} signal[POINTS], spare[POINTS], roots[POINTS / 2];

static struct complex times(struct complex a, struct complex b) {
    return (struct complex){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

// Stockham's form. An even number of passes leaves the result in `signal`.
static void transform(void) {
    struct complex *from = signal, *to = spare;
    for (unsigned stride = 1; stride < POINTS; stride *= 2) {
        for (unsigned at = 0; at < POINTS / 2; at++) {
            unsigned group = at & -stride;
            struct complex a = from[at], b = from[at + POINTS / 2];
            to[at + group] = (struct complex){a.re + b.re, a.im + b.im};
            to[at + group + stride] =
                times((struct complex){a.re - b.re, a.im - b.im}, roots[group]);
        }
        struct complex *written = to;
        to = from;
        from = written;
    }
}

static uint64_t work(void) {
    roots[0].re = 1;
    for (unsigned at = 1; at < POINTS / 2; at++) // a 1,024th of a turn
        roots[at] =
            times(roots[at - 1], (struct complex){0.9999811752826011, -0.006135884649154475});
    for (unsigned at = 0; at < POINTS; at++)
        signal[at].re = at & 15;
    transform();
    transform();
    for (unsigned at = 0; at < POINTS; at++)
        require(fabs(signal[-at % POINTS].re - POINTS * (at & 15)) < 0.01,
                "the signal has changed");
    return POINTS;
}
