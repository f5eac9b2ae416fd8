// Raises 23 to a large power and converts the result to decimal.
#include "natural.h"
#include "rv8.h"

#include <string.h>

enum { BASE = 23, GROUP_DIGITS = 18, MAX_LEVELS = 32 };
static const uint64_t group_modulus = 1000000000000000000; // 10^GROUP_DIGITS

static void multiply_into(Natural **number, const Natural *factor) {
    Natural *product = natural_multiply(*number, factor);
    free(*number);
    *number = product;
}

static Natural *raise_base(size_t exponent) {
    Natural *power = natural_from(1), *square = natural_from(BASE);
    for (; exponent > 0; exponent /= 2) {
        if (exponent % 2 == 1)
            multiply_into(&power, square);
        if (exponent > 1)
            multiply_into(&square, square);
    }
    free(square);
    return power;
}

// Writes a number into a field of GROUP_DIGITS << level digits that already holds zeros.
// divisors[i] is 10^(GROUP_DIGITS << i), which splits a field of level i + 1 in half.
static void write_digits(char *field, const Natural *number, Natural *const *divisors,
                         unsigned level) {
    if (level == 0 || number->length == 0) {
        char *digit = field + GROUP_DIGITS;
        for (uint64_t value = natural_low64(number); value > 0; value /= 10)
            *--digit = '0' + value % 10;
        return;
    }
    level--;
    Division halves = natural_divide(number, divisors[level]);
    write_digits(field, halves.quotient, divisors, level);
    write_digits(field + ((size_t)GROUP_DIGITS << level), halves.remainder, divisors, level);
    free(halves.quotient);
    free(halves.remainder);
}

// The string has leading zeros.
static char *to_decimal(const Natural *number) {
    // The square of an n-limb divisor has at least 2n - 1 limbs; stop once it exceeds the number.
    Natural *divisors[MAX_LEVELS] = {natural_from(group_modulus)};
    unsigned levels = 1;
    for (; 2 * divisors[levels - 1]->length - 1 <= number->length; levels++)
        divisors[levels] = natural_multiply(divisors[levels - 1], divisors[levels - 1]);

    size_t width = (size_t)GROUP_DIGITS << levels;
    char *text = allocate(width + 1);
    memset(text, '0', width);
    text[width] = '\0';
    write_digits(text, number, divisors, levels);
    for (unsigned i = 0; i < levels; i++)
        free(divisors[i]);
    return text;
}

// Compares the digits with the power modulo a prime, in machine arithmetic alone.
static void check_residue(const char *digits, size_t exponent) {
    const uint64_t prime = 1000000000000037;
    uint64_t expected = 1, found = 0;
    for (size_t i = 0; i < exponent; i++)
        expected = expected * BASE % prime;
    for (; *digits != '\0'; digits++)
        found = (10 * found + (*digits - '0')) % prime;
    require(found == expected, "the digits have the wrong residue");
}

int main(int argc, char **argv) {
    size_t exponent = only_argument(argc, argv, "bigint EXPONENT");

    Natural *power = raise_base(exponent);
    char *text = to_decimal(power);
    const char *digits = text + strspn(text, "0");
    check_residue(digits, exponent);

    printf("bigint: %d^%zu has %zu digits, starting %.18s\n", BASE, exponent, strlen(digits),
           digits);
    free(text);
    free(power);
    return 0;
}
