#pragma once

#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition) check(condition, #condition, __LINE__)

static inline void check(int holds, const char *condition, int line) {
    if (!holds) {
        printf("line %d: %s\n", line, condition);
        exit(1);
    }
}
