// The smallest useful program: what is left is the cost of an enclave's life cycle.
#include <stdio.h>

int main(void) { return puts("hello") < 0; }
