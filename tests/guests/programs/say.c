/* Prints each argument, with \n and \OCTAL as in C. One that starts with ! goes to standard error,
 * *N prints N MiB of spaces, and =N exits with that code. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void say(FILE *stream, char *text) {
    while (*text) {
        if (*text++ != '\\')
            fputc(text[-1], stream);
        else if (*text == 'n')
            fputc('\n', stream), text++;
        else
            fputc((int)strtol(text, &text, 8), stream);
    }
}

static void print_spaces(long mebibytes) {
    static char spaces[1 << 16];
    memset(spaces, ' ', sizeof spaces);
    for (long i = 0; i < 16 * mebibytes; i++)
        fwrite(spaces, 1, sizeof spaces, stdout);
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        char *rest = argv[i] + 1;
        switch (argv[i][0]) {
        case '=': return (int)strtol(rest, NULL, 10);
        case '*': print_spaces(strtol(rest, NULL, 10)); break;
        case '!': say(stderr, rest); break;
        default: say(stdout, argv[i]);
        }
    }
    return 0;
}
