// Copies the file named first to the one named second.
#include <stdio.h>

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    if (!freopen(argv[1], "r", stdin) || !freopen(argv[2], "w", stdout))
        return 1;
    for (int byte; (byte = getchar()) != EOF;)
        putchar(byte);
    return 0;
}
