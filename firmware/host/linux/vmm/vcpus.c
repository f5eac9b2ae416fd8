/* A thread for each vCPU, which serves the exits that KVM passes on. */
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>

#include "host/linux/vmm/vmm.h"

#include "common/settings.h"
#include "teesim/marks.h"
#include "teesim/virtio.h"

#define KICK SIGUSR1
#define PLIC_SIZE 0x1000000
#define PANIC "Kernel panic"
enum { UART_DATA = 0, UART_STATUS = 5, UART_IDLE = 0x60 };

static void ignore(int) {}

void vcpus_create(struct guest *guest, u64 pc) {
    sigaction(KICK, &(struct sigaction){.sa_handler = ignore}, NULL);
    for (u64 number = 0; number < guest->vcpu_count; number++) {
        int file = ioctl(guest->machine, KVM_CREATE_VCPU, number);
        void *run = mmap(NULL, sizeof(struct kvm_run), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        require(run != MAP_FAILED, "a vCPU");
        madvise(run, sizeof(struct kvm_run), MADV_DONTFORK);
        guest->vcpus[number] =
            (struct vcpu){.guest = guest, .number = number, .file = file, .run = run};
    }
    struct kvm_one_reg first = {KVM_REG_RISCV | KVM_REG_SIZE_U64 | KVM_REG_RISCV_CORE, (u64)&pc};
    require(!ioctl(guest->vcpus[0].file, (int)KVM_SET_ONE_REG, &first), "a vCPU's pc");
}

void vcpus_destroy(struct guest *guest) {
    for (u64 number = 0; number < guest->vcpu_count; number++) {
        munmap(guest->vcpus[number].run, sizeof(struct kvm_run));
        close(guest->vcpus[number].file);
    }
}

/* Enough of a UART for Linux's early console. It keeps the latest line, or the first panic. */
static u64 console_access(struct guest *guest, struct device_access access) {
    if (!access.stores || access.offset != UART_DATA)
        return access.offset == UART_STATUS ? UART_IDLE : 0;
    bool is_whole = guest->console_size && !guest->console[guest->console_size - 1];
    if (is_whole && strstr(guest->console, PANIC))
        return 0;
    guest->console_size = is_whole ? 0 : min(guest->console_size, sizeof guest->console - 2);
    if (access.value != '\r')
        guest->console[guest->console_size++] = (char)(access.value == '\n' ? 0 : access.value);
    return 0;
}

static u64 access_device(struct guest *guest, u64 address, struct device_access access) {
    access.offset = address - PLIC_BASE;
    if (access.offset < PLIC_SIZE)
        return plic_access(guest, access);
    access.offset = address % PAGE_SIZE;
    switch (address - access.offset) {
    case UART_BASE: return console_access(guest, access);
    case VIRTIO_DISK_BASE: return virtio_access(&guest->disk, access);
    case VIRTIO_NET_BASE: return virtio_access(&guest->network, access);
    default: guest_fail_at(guest, address);
    }
}

static void serve_access(struct guest *guest, struct kvm_run *run) {
    struct device_access access = {.size = run->mmio.len, .stores = run->mmio.is_write};
    if (access.stores)
        memcpy(&access.value, run->mmio.data, access.size);
    if (run->mmio.phys_addr == GUEST_DOORBELL && access.stores)
        return ring_doorbell(guest, access.value);
    if (access.stores && party_rings(guest, run->mmio.phys_addr, access.value))
        return;
    mark_exit(EXIT_DEVICE);
    pthread_mutex_lock(&guest->lock);
    u64 loaded = access_device(guest, run->mmio.phys_addr, access);
    pthread_mutex_unlock(&guest->lock);
    memcpy(run->mmio.data, &loaded, sizeof loaded);
    mark_exit(EXIT_SERVED);
}

static void serve(struct guest *guest, struct kvm_run *run) {
    if (run->exit_reason == KVM_EXIT_MMIO) {
        serve_access(guest, run);
    } else if (run->exit_reason == KVM_EXIT_RISCV_SBI) {
        run->riscv_sbi.ret[0] =
            run->riscv_sbi.extension_id == SBI_ENCLAVE
                ? guest_call(guest, run->riscv_sbi.function_id, run->riscv_sbi.args)
                : SBI_NOT_SUPPORTED;
    } else if (run->exit_reason == KVM_EXIT_SYSTEM_EVENT) {
        guest_fail(guest, "its Linux has stopped; is memory.region too small? %s",
                   strstr(guest->console, PANIC) ?: guest->console);
    } else {
        guest_fail(guest, "it left KVM for the unknown reason %u", run->exit_reason);
    }
}

/* If there are enough, each vCPU keeps a hart, from the last one down. Linux and the clients
 * begin at the first. */
static void keep_to_hart(const struct vcpu *vcpu) {
    u64 count = vcpu->guest->vcpu_count;
    if (count * settings.enclaves > settings.harts)
        return;
    cpu_set_t harts;
    CPU_ZERO(&harts);
    CPU_SET(settings.harts - 1 - ((vcpu->guest->id - 1) * count + vcpu->number), &harts);
    sched_setaffinity(0, sizeof harts, &harts);
}

static void *run_vcpu(void *argument) {
    struct vcpu *vcpu = argument;
    keep_to_hart(vcpu);
    while (!__atomic_load_n(&vcpu->run->immediate_exit, __ATOMIC_ACQUIRE)) {
        if (!guest_run(vcpu))
            serve(vcpu->guest, vcpu->run);
        else if (errno != EINTR)
            guest_fail(vcpu->guest, "KVM cannot run it: %s", strerror(errno));
    }
    return NULL;
}

/* The first vCPU starts last, so that the guest cannot end before all have their threads. */
void vcpus_run(struct guest *guest) {
    guest->vcpus[0].thread = pthread_self();
    for (u64 number = 1; number < guest->vcpu_count; number++) {
        errno = pthread_create(&guest->vcpus[number].thread, NULL, run_vcpu, &guest->vcpus[number]);
        require(!errno, "a vCPU's thread");
    }
    run_vcpu(&guest->vcpus[0]);
    for (u64 number = 1; number < guest->vcpu_count; number++)
        pthread_join(guest->vcpus[number].thread, NULL);
}

/* The first vCPU is the last to hear, since it then joins the others. */
void vcpus_stop(struct guest *guest) {
    for (u64 number = guest->vcpu_count; number--;) {
        __atomic_store_n(&guest->vcpus[number].run->immediate_exit, true, __ATOMIC_RELEASE);
        pthread_kill(guest->vcpus[number].thread, KICK);
    }
}
