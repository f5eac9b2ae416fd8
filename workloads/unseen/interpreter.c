// A stack machine counts the steps of Collatz sequences, with an indirect jump for each operation.
#include "unseen.h"

enum { PUSH, LOAD, STORE, ADD, MULTIPLY, AND, HALVE, JUMP, JUMP_IF_ZERO, HALT };
enum { NUMBER, STEPS, STARTS = 45 };

// clang-format off
static const volatile int8_t code[] = {
    /*  0 */ LOAD, NUMBER, PUSH, -1, ADD, JUMP_IF_ZERO, 40,
    /*  7 */ LOAD, STEPS, PUSH, 1, ADD, STORE, STEPS,
    /* 14 */ LOAD, NUMBER, LOAD, NUMBER, PUSH, 1, AND, JUMP_IF_ZERO, 35,
    /* 23 */ PUSH, 3, MULTIPLY, PUSH, 1, ADD, STORE, NUMBER, JUMP, 0, HALT, HALT,
    /* 35 */ HALVE, STORE, NUMBER, JUMP, 0,
    /* 40 */ HALT,
};
// clang-format on

static int64_t interpret(int64_t start) {
    int64_t variables[] = {start, 0}, stack[8] = {0}, *top = stack + 1;
    for (unsigned pc = 0;;) {
        switch (code[pc++]) {
        case PUSH: *++top = (int64_t)code[pc++]; break;
        case LOAD: *++top = variables[code[pc++]]; break;
        case STORE: variables[code[pc++]] = *top--; break;
        case ADD: top--, *top += top[1]; break;
        case MULTIPLY: top--, *top *= top[1]; break;
        case AND: top--, *top &= top[1]; break;
        case HALVE: *top >>= 1; break;
        case JUMP: pc = (uint8_t)code[pc]; break;
        case JUMP_IF_ZERO: pc = *top-- ? pc + 1 : (uint8_t)code[pc]; break;
        default: return variables[STEPS];
        }
    }
}

static uint64_t work(void) {
    int64_t steps = 0, expected = 0;
    for (int64_t start = 1; start <= STARTS; start++) {
        steps += interpret(start);
        for (int64_t number = start; number != 1; expected++)
            number = number % 2 ? 3 * number + 1 : number / 2;
    }
    require(steps == expected, "the machine has miscounted");
    return steps;
}
