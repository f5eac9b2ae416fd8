// Waits for 100 ticks of `time`. With an argument it then writes to that CSR, which is illegal.
static unsigned long now(void) {
    unsigned long time;
    __asm__ volatile("rdtime %0" : "=r"(time));
    return time;
}

int main(int count, char **words) {
    (void)words;
    const unsigned long first = now();
    while (now() < first + 100) {
    }
    if (count > 1)
        __asm__ volatile("csrw time, zero");
    return first == 0;
}
