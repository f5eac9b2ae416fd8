/* Sleeps for about as long as it computes. */
#include <unistd.h>

int main(void) {
    for (int round = 0; round < 20; round++) {
        for (volatile long count = 0; count < 10000; count++) {
        }
        usleep(1000);
    }
    return 0;
}
