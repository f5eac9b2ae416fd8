/* Each guest from its creation to its end, and what its init asks by the doorbell. */
#include <stdarg.h>
#include <sys/mman.h>

#include "host/linux/vmm/vmm.h"

#include "common/settings.h"
#include "host/linux/design.h"

#define SECONDS_TO_SETTLE 1

static pthread_barrier_t ready;
static sem_t ended;

struct iovec blob_part(const char *name) {
    const u8 *place = from_blob("linux", name).bytes;
    return (struct iovec){(void *)(HANDOVER->blob + big_endian(place, 8)),
                          big_endian(place + 8, 8)};
}

/* In pages of 4 KiB, as a monitor gives them. A fork must not make Linux copy them. */
u8 *new_memory(u64 size) {
    u8 *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    require(memory != MAP_FAILED, "a guest's memory");
    madvise(memory, size, MADV_NOHUGEPAGE);
    madvise(memory, size, MADV_DONTFORK);
    return memory;
}

void add_slot(struct guest *guest, u64 address, const u8 *memory, u64 size) {
    struct kvm_userspace_memory_region slot = {guest->slots++, 0, address, size, (u64)memory};
    require(!ioctl(guest->machine, (int)KVM_SET_USER_MEMORY_REGION, &slot), "a guest's memory");
}

u8 *add_memory(struct guest *guest, u64 address, u64 size) {
    u8 *memory = new_memory(size);
    guest->memories[guest->slots] = (struct iovec){memory, size};
    add_slot(guest, address, memory, size);
    return memory;
}

/* The monitor takes a physical address. */
static void log_for(const struct guest *guest, u64 kind, const void *bytes, u64 size) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static void *buffer;
    pthread_mutex_lock(&lock);
    buffer = buffer ?: shared_memory(PAGE_SIZE);
    call(GUESTS_LOG, guest->id, kind, (u64)memcpy(buffer, bytes, size), size);
    pthread_mutex_unlock(&lock);
}

void guest_fail(const struct guest *guest, const char *pattern, ...) {
    char text[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, pattern);
    vsnprintf(text, sizeof text, pattern, arguments);
    va_end(arguments);
    log_for(guest, RECORD_FAILURE, text, strlen(text));
    finish();
}

static struct mailbox *mailbox_of(const struct guest *guest) {
    return (struct mailbox *)(guest->shared + GUEST_DMA_SIZE);
}

static void take_record(struct guest *guest) {
    const struct mailbox *mailbox = mailbox_of(guest);
    u64 kind = mailbox->kind, size = min(mailbox->size, sizeof mailbox->record);
    if (kind == RECORD_CLIENT_EXIT)
        memcpy(&guest->exit_code, mailbox->record, sizeof guest->exit_code);
    else if (kind == RECORD_CPU_TIME)
        memcpy(&guest->cpu_time, mailbox->record, sizeof guest->cpu_time);
    else if (is_output(kind) || kind == RECORD_FAILURE)
        log_for(guest, kind, mailbox->record, size);
    if (kind == RECORD_FAILURE && !guest->started)
        finish(); /* the others would wait for it */
}

void ring_doorbell(struct guest *guest, u64 request) {
    if (request == REQUEST_START && !guest->started) {
        guest->started = true;
        pthread_barrier_wait(&ready);
    } else if (request == REQUEST_CLIENT) {
        sem_post(&guest->listening);
    } else if (request == REQUEST_TIME) {
        mailbox_of(guest)->hosts_time = monotonic_time();
    } else if (request == REQUEST_LOG) {
        take_record(guest);
    } else if (request == REQUEST_END) {
        vcpus_stop(guest);
    }
}

/* In a thread of its own, since a process would inherit the hart that a vCPU keeps to. */
static void *start_its_client(void *argument) {
    struct guest *guest = argument;
    while (sem_wait(&guest->listening)) {
    }
    start_process(guest->id);
    return NULL;
}

static u64 port_for(u64 turn) {
    struct property ports = from_blob("linux", "ports");
    return ports.size ? big_endian(ports.bytes + 8 * turn % ports.size, 8) : 0;
}

static void create(struct guest *guest, int kvm, struct program program) {
    guest->machine = ioctl(kvm, KVM_CREATE_VM, 0);
    require(guest->machine >= 0, "a virtual machine");
    u64 pc = guest_create(guest);
    guest->shared_size =
        align_up(GUEST_DMA_SIZE + sizeof(struct mailbox) + program.input_size, PAGE_SIZE);
    guest->shared = add_memory(guest, GUEST_SHARED, guest->shared_size);
    struct mailbox *mailbox = mailbox_of(guest);
    mailbox->guest = guest->id;
    mailbox->seed = settings.seed;
    mailbox->port = port_for(guest->id - 1);
    mailbox->input_size = program.input_size;
    memcpy(mailbox->input, (const void *)program.input, program.input_size);
    if (settings.comm.group)
        party_begin(guest);
    vcpus_create(guest, pc);
}

static void *run_to_end(void *argument) {
    struct guest *guest = argument;
    if (settings.comm.group)
        party_keep_hart();
    vcpus_run(guest);
    if (settings.comm.group)
        party_end(guest);
    if (guest->exit_code != NEVER)
        log_for(guest, RECORD_EXIT, &guest->exit_code, sizeof guest->exit_code);
    network_end(guest);
    attest(guest->id);
    guest_destroy(guest);
    sem_post(&ended);
    return NULL;
}

/* Its memory goes first. A client that has just been forked may be the last to close the machine,
 * and KVM crashes if that frees its table while this thread is unmapping. */
void release_machine(struct guest *guest) {
    vcpus_destroy(guest);
    for (u32 slot = 0; slot < guest->slots; slot++)
        if (guest->memories[slot].iov_base)
            munmap(guest->memories[slot].iov_base, guest->memories[slot].iov_len);
    close(guest->machine);
}

/* All that is the host's own set-up, and so comes before the measurement. */
static struct guest *prepare(u64 count) {
    struct guest *guests = calloc(count, sizeof *guests);
    bool has_disk = tree_number(HANDOVER->blob, "linux", "has-disk");
    require(guests && (!has_disk || load_modules(LATE_MODULES)), "finding the disk");
    for (u64 turn = 0; turn < count; turn++) {
        struct guest *guest = &guests[turn];
        *guest = (struct guest){.id = turn + 1,
                                .vcpu_count = tree_number(HANDOVER->blob, "linux", "vcpus"),
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .exit_code = NEVER};
        struct program client = program_for("clients", turn);
        sem_init(&guest->listening, 0, 0);
        if (client.input_size)
            prepare_process(guest->id, client);
        if (port_for(turn))
            start_thread(start_its_client, guest);
        network_begin(guest, port_for(turn));
        if (has_disk)
            disk_begin(guest);
    }
    sleep(SECONDS_TO_SETTLE);
    return guests;
}

void design_run(void) {
    u64 count = settings.enclaves;
    if (count > MAX_GUESTS)
        return log_failure("a host runs at most %d guests", MAX_GUESTS);
    int kvm = open("/dev/kvm", O_RDWR | O_CLOEXEC);
    require(kvm >= 0, "/dev/kvm");
    pthread_barrier_init(&ready, NULL, count + 1);
    sem_init(&ended, 0, 0);
    struct guest *guests = prepare(count);
    for (u64 turn = 0; turn < count; turn++)
        create(&guests[turn], kvm, program_for("table", turn));
    for (u64 turn = 0; turn < count; turn++)
        start_thread(run_to_end, &guests[turn]);
    pthread_barrier_wait(&ready);
    for (u64 turn = 0; turn < count; turn++)
        if (program_for("clients", turn).input_size && !port_for(turn))
            start_process(turn + 1);
    for (u64 left = count; left; left--)
        sem_wait(&ended);
    for (u64 turn = 0; turn < count; turn++)
        log_bytes(RECORD_CPU_TIME, &guests[turn].cpu_time, sizeof(u64));
    finish_clients();
}
