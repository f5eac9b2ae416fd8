/* Shows all that a program is given, and exits with its number of arguments. */
#include <stdio.h>
#include <sys/auxv.h>

static _Thread_local volatile int initialised = 42;
static volatile char zeroed[5000];

int main(int argc, char **argv, char **environment) {
    for (int index = 0; index < argc; index++)
        printf("argument %s\n", argv[index]);
    for (; *environment; environment++)
        printf("environment %s\n", *environment);
    for (int character; (character = getchar()) != EOF;)
        putchar(character);
    printf("thread-local %d, zeroed %d\n", initialised, zeroed[0] | zeroed[sizeof zeroed - 1]);
    fprintf(stderr, "random %lx\n", *(const unsigned long *)getauxval(AT_RANDOM));
    return argc;
}
