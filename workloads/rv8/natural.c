#include "natural.h"

#include "rv8.h"

#define LIMB_BITS 32u

static Natural *zero_limbs(size_t length) {
    Natural *number = allocate_zeroed(sizeof *number + length * sizeof number->limbs[0]);
    number->length = length;
    return number;
}

static Natural *trim(Natural *number) {
    while (number->length > 0 && number->limbs[number->length - 1] == 0)
        number->length--;
    return number;
}

static uint64_t limb_or_zero(const Natural *number, size_t index) {
    return index < number->length ? number->limbs[index] : 0;
}

// The limbs at `index` and above it, as one value.
static uint64_t limb_pair(const Natural *number, size_t index) {
    return limb_or_zero(number, index + 1) << LIMB_BITS | limb_or_zero(number, index);
}

Natural *natural_from(uint64_t value) {
    Natural *number = zero_limbs(2);
    number->limbs[0] = value;
    number->limbs[1] = value >> LIMB_BITS;
    return trim(number);
}

uint64_t natural_low64(const Natural *number) { return limb_pair(number, 0); }

// Adds factor * number to as many limbs as the number has, and returns the carry.
static uint32_t add_multiple(uint32_t *limbs, const Natural *number, uint64_t factor) {
    uint64_t carry = 0;
    for (size_t i = 0; i < number->length; i++) {
        uint64_t sum = factor * number->limbs[i] + limbs[i] + carry;
        limbs[i] = sum;
        carry = sum >> LIMB_BITS;
    }
    return carry;
}

// The reverse of add_multiple(); returns the borrow.
static uint32_t subtract_multiple(uint32_t *limbs, const Natural *number, uint64_t factor) {
    uint64_t borrow = 0;
    for (size_t i = 0; i < number->length; i++) {
        uint64_t product = factor * number->limbs[i] + borrow;
        borrow = (product >> LIMB_BITS) + (limbs[i] < (uint32_t)product);
        limbs[i] -= product;
    }
    return borrow;
}

Natural *natural_multiply(const Natural *a, const Natural *b) {
    Natural *product = zero_limbs(a->length + b->length);
    for (size_t i = 0; i < a->length; i++)
        product->limbs[i + b->length] = add_multiple(product->limbs + i, b, a->limbs[i]);
    return trim(product);
}

// The result is one limb longer, even if that limb is zero.
static Natural *shifted_left(const Natural *number, unsigned bits) {
    Natural *shifted = zero_limbs(number->length + 1);
    shifted->limbs[number->length] = add_multiple(shifted->limbs, number, UINT64_C(1) << bits);
    return shifted;
}

static void shift_right(Natural *number, unsigned bits) {
    for (size_t i = 0; i < number->length; i++)
        number->limbs[i] = limb_pair(number, i) >> bits;
}

// Reduces a window one limb longer than the divisor, and returns that limb of the quotient. The
// divisor's top bit is set, so a guess from the top limbs is at most two too high.
static uint32_t divide_window(uint32_t *window, const Natural *divisor) {
    size_t top = divisor->length;
    uint64_t guess =
        ((uint64_t)window[top] << LIMB_BITS | window[top - 1]) / divisor->limbs[top - 1];
    if (guess > UINT32_MAX)
        guess = UINT32_MAX;
    int64_t top_limb = (int64_t)window[top] - subtract_multiple(window, divisor, guess);
    for (; top_limb < 0; guess--)
        top_limb += add_multiple(window, divisor, 1);
    window[top] = 0;
    return guess;
}

Division natural_divide(const Natural *dividend, const Natural *divisor) {
    unsigned shift = 0;
    while (divisor->limbs[divisor->length - 1] << shift >> (LIMB_BITS - 1) == 0)
        shift++;
    size_t steps = dividend->length < divisor->length ? 0 : dividend->length - divisor->length + 1;

    Natural *scaled_divisor = trim(shifted_left(divisor, shift));
    Natural *remainder = shifted_left(dividend, shift);
    Natural *quotient = zero_limbs(steps);
    for (size_t i = steps; i-- > 0;)
        quotient->limbs[i] = divide_window(remainder->limbs + i, scaled_divisor);
    shift_right(remainder, shift);
    free(scaled_divisor);
    return (Division){trim(quotient), trim(remainder)};
}
