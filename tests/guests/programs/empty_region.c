// Marks the beginning of a region of interest, and has the symbol `after_mark` straight after that.
int main(void) {
    __asm__ volatile("li a0, 1; slti x0, x0, 0x7e3\n"
                     ".globl after_mark; .type after_mark, @function; after_mark: nop"
                     :
                     :
                     : "a0");
    return 0;
}
