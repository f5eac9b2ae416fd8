/* Has the runtime's loader start damaged ELF files, from a seed, and counts what becomes of them.
 */
#include <elf.h>
#include <fcntl.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

enum { RAN = 7, REFUSED = 8, BASE = 0x10000, ROUNDS = 300 };

struct file {
    Elf64_Ehdr header;
    Elf64_Phdr segments[3];
    uint32_t code[3];
    char interpreter[12];
};

static const struct file whole = {
    {"\177ELF\2\1\1", ET_DYN, EM_RISCV, 1, BASE + offsetof(struct file, code), sizeof(Elf64_Ehdr),
     0, 0, sizeof(Elf64_Ehdr), sizeof(Elf64_Phdr), 3, 0, 0, 0},
    {{PT_LOAD, PF_R | PF_X, 0, BASE, 0, sizeof(struct file), sizeof(struct file), 4096},
     {PT_LOAD, PF_R | PF_W, 0, 2UL * BASE, 0, 64, 8192, 4096},
     {PT_NULL, PF_R, offsetof(struct file, interpreter), 0, 0, sizeof "/loader", 0, 1}},
    {RAN << 20 | 0x513, 93 << 20 | 0x893, 0x73}, /* exit(RAN) */
    "/loader",
};

static uint64_t any_word(uint64_t was) {
    const uint64_t power = 1UL << random() % 64;
    const uint64_t words[] = {0, power, power - 4096, -power, was + power, was - 1, random() % 400};
    return words[random() % (sizeof words / sizeof *words)];
}

static void write_damaged(const char *path, int damages, int dynamic) {
    union {
        struct file file;
        uint64_t words[offsetof(struct file, code) / 8];
    } copy = {whole};
    copy.file.header.e_type = random() % 2 ? ET_DYN : ET_EXEC;
    copy.file.segments[2].p_type = dynamic ? PT_INTERP : PT_NULL;
    while (damages--) {
        uint64_t *word = &copy.words[random() % (sizeof copy.words / 8)];
        *word = any_word(*word);
    }
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0755);
    CHECK(write(file, &copy, random() % 20 ? sizeof copy : random() % sizeof copy) >= 0);
    close(file);
}

int main(int count, char **arguments) {
    CHECK(count == 2);
    int ran = 0, refused = 0, killed = 0;
    srandom(strtoul(arguments[1], NULL, 10));
    for (int round = 0, status; round < ROUNDS; round++) {
        write_damaged("/program", random() % 4, round % 2);
        write_damaged("/loader", random() % 3, 0);
        if (fork() == 0) {
            setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 20000}}, NULL);
            execl("/program", "program", NULL);
            _exit(REFUSED);
        }
        CHECK(wait(&status) > 0);
        ran += WIFEXITED(status) && WEXITSTATUS(status) == RAN;
        refused += WIFEXITED(status) && WEXITSTATUS(status) == REFUSED;
        killed += WIFSIGNALED(status);
    }
    printf("ran=%d refused=%d killed=%d\n", ran, refused, killed);
}
