// Natural numbers of any size, with schoolbook multiplication and division. Every function that
// returns a number allocates it; the caller frees it with free().
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    size_t length;    // the top limb is never zero, so zero has no limbs
    uint32_t limbs[]; // least significant first
} Natural;

typedef struct {
    Natural *quotient, *remainder;
} Division;

Natural *natural_from(uint64_t value);
uint64_t natural_low64(const Natural *number);
Natural *natural_multiply(const Natural *a, const Natural *b);
Division natural_divide(const Natural *dividend, const Natural *divisor); // divisor is not zero
