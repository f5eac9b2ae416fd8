/* A guest's init. It suspends Linux once that has booted, and is woken in a virtual machine. There
 * it runs one program, and sends the VMM what a launcher would put in the log. */
#include <netinet/in.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/timex.h>
#include <sys/wait.h>

#include "host/linux/system.h"

#include "host/linux/guest/machine.h"

#define RETRY_MICROSECONDS 50000
#define QUESTIONS 8
#define TICK (SECOND / 250)
#define DISK "/dev/vda"
#define DISK_VARIABLE "TEESIM_DISK="

static struct mailbox *mailbox;
static volatile u32 *doorbell;

/* Until the guest is in a virtual machine, only Linux's panic can report a failure. */
void log_bytes(u64 kind, const void *bytes, u64 size) {
    if (!doorbell) {
        dprintf(STDERR_FILENO, "<0>%.*s\n", (int)size, (const char *)bytes);
        exit(1);
    }
    mailbox->kind = kind;
    mailbox->size = min(size, sizeof mailbox->record);
    memcpy(mailbox->record, bytes, mailbox->size);
    fence_all();
    *doorbell = REQUEST_LOG;
}

void finish(void) {
    for (;;)
        *doorbell = REQUEST_END;
}

static void *map_physical(u64 address, u64 size) {
    int memory = open("/dev/mem", O_RDWR);
    void *mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, memory, (off_t)address);
    require(mapped != MAP_FAILED, "mapping /dev/mem");
    madvise(mapped, size, MADV_DONTFORK);
    close(memory);
    return mapped;
}

static void format_disk(void) {
    pid_t child = fork();
    if (!child) {
        execl("/usr/sbin/mke2fs", "mke2fs", "-q", "-t", "ext4", "-E", "lazy_journal_init", DISK,
              NULL);
        _exit(errno);
    }
    int status = 0;
    waitpid(child, &status, 0);
    errno = ENOSPC;
    require(!status, "making a file system on the guest's share of disk.size");
}

/* In the folder of the prepared process, if its environment asks for it. */
static void mount_disk(void) {
    for (char **each = read_strings("environment"); *each; each++) {
        char folder[PATH_MAX];
        if (!starts_with(*each, DISK_VARIABLE) || access(DISK, F_OK))
            continue;
        snprintf(folder, sizeof folder, "root/%s", *each + strlen(DISK_VARIABLE));
        format_disk();
        mkdir(folder, 0755);
        require(!mount(DISK, folder, "ext4", 0, "noinit_itable"), "mounting the disk");
    }
}

/* In microseconds for each hundredth of a second. */
static void set_clock_rate(long rate) {
    require(adjtimex(&(struct timex){.modes = ADJ_TICK, .tick = rate}) >= 0, "the clock's rate");
}

/* Within a tick, by the quickest of several questions: the others met a fault or a tick. */
static u64 hosts_lead(void) {
    u64 quickest = NEVER, lead = 0;
    for (int turn = 0; turn < QUESTIONS; turn++) {
        u64 before = monotonic_time();
        *doorbell = REQUEST_TIME;
        u64 taken = monotonic_time() - before;
        if (taken < quickest) {
            quickest = taken;
            lead = mailbox->hosts_time % TICK + TICK - (before + taken / 2) % TICK;
        }
    }
    return lead;
}

/* A tick that falls within the host's saves an exit, and would do so all through a run: under one
 * design and not under another, by chance. So the clock gains until they are half a tick apart. */
static void tick_apart_from_host(void) {
    enum { TRUE_RATE = 10000, GAIN = 10 /* a tenth is the most that Linux allows */ };
    u64 lag = (hosts_lead() + TICK / 2) % TICK;
    set_clock_rate(TRUE_RATE + TRUE_RATE / GAIN);
    usleep(lag * (GAIN + 1) / 1000);
    set_clock_rate(TRUE_RATE);
}

/* A client that tried from the host would cost a dozen exits each time, and starve the server. */
static void *await_server(void *) {
    struct sockaddr_in server = {.sin_family = AF_INET,
                                 .sin_port = htons(mailbox->port),
                                 .sin_addr = {htonl(INADDR_LOOPBACK)}};
    for (bool listens = false; !listens;) {
        usleep(RETRY_MICROSECONDS);
        int connection = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
        require(connection >= 0, "a socket");
        listens = !connect(connection, (void *)&server, sizeof server);
        close(connection);
    }
    *doorbell = REQUEST_CLIENT;
    return NULL;
}

int main(void) {
    mount_system();
    int messages = open("/dev/kmsg", O_RDWR);
    for (int stream = 0; messages >= 0 && stream <= STDERR_FILENO; stream++)
        dup2(messages, stream);
    require(load_modules(EARLY_MODULES), "loading modules");
    write_text("/sys/power/state", "mem");

    mailbox = map_physical(GUEST_MAILBOX, sizeof *mailbox);
    doorbell = map_physical(GUEST_DOORBELL, PAGE_SIZE);
    mailbox = map_physical(GUEST_MAILBOX, sizeof *mailbox + mailbox->input_size);
    own_guest = mailbox->guest;
    seed_linux(mailbox->seed);
    raise_file_limit();
    require(load_modules(LATE_MODULES), "finding the devices");
    bring_up("eth0", GUEST_ADDRESS);
    prepare_process(1, (struct program){.input = (u64)mailbox->input});
    mount_disk();
    tick_apart_from_host();
    *doorbell = REQUEST_START;
    if (mailbox->port)
        pthread_create(&(pthread_t){0}, NULL, await_server, NULL);
    run_prepared_processes();
    finish();
}
