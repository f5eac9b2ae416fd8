// Bentley and McIlroy's three-way quicksort. It is compiled apart from its caller, like a library
// routine, so that every comparison is an indirect call.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Returns a negative number, zero or a positive number as a is below, equal to or above b.
typedef int Compare(const int32_t *a, const int32_t *b);

void sort(int32_t *keys, size_t count, Compare *compare);
