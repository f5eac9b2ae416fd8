// The mean cycles of a stage-2 fault under KVM, from the guest's trap until it runs again.
#include "../common/driver.h"

#include <fcntl.h>
#include <linux/kvm.h>
#include <stddef.h>
#include <sys/ioctl.h>

#define PAGE 4096UL
#define GUEST_RAM 0x80000000UL

// Stores to a1 pages from a0 on, and then to address 0, which is no RAM and so ends KVM_RUN.
extern const char guest_start[], guest_end[];
__asm__(".pushsection .rodata\n"
        ".option push\n"
        ".option norelax\n"
        "guest_start: lui t0, 1\n"
        "1: sd zero, (a0)\n"
        "   add a0, a0, t0\n"
        "   addi a1, a1, -1\n"
        "   bnez a1, 1b\n"
        "   sd zero, (zero)\n"
        "   j guest_start\n"
        "guest_end:\n"
        ".option pop\n"
        ".popsection");

static int vcpu;
static const struct kvm_run *state;

static void set_register(size_t offset, uint64_t value) {
    uint64_t id = KVM_REG_RISCV | KVM_REG_SIZE_U64 | KVM_REG_RISCV_CORE | offset / sizeof value;
    require(!ioctl(vcpu, (int)KVM_SET_ONE_REG, &(struct kvm_one_reg){id, (uintptr_t)&value}),
            "cannot set a register");
}

static uint64_t cycles_to_touch(size_t first, size_t pages) {
    set_register(offsetof(struct user_regs_struct, a0), GUEST_RAM + first * PAGE);
    set_register(offsetof(struct user_regs_struct, a1), pages);
    uint64_t start = cycles();
    require(!ioctl(vcpu, KVM_RUN, 0) && state->exit_reason == KVM_EXIT_MMIO, "the guest failed");
    return cycles() - start;
}

int main(int argc, char **argv) {
    size_t pages = only_argument(argc, argv, "kvm PAGES"), size = (pages + 1) * PAGE;
    int kvm = open("/dev/kvm", O_RDWR);
    require(kvm >= 0, "there is no /dev/kvm; set host=linux, tee=none and core.hypervisor=true");
    char *ram = map_zeroes(size);
    madvise(ram, size, MADV_NOHUGEPAGE);
    memcpy(ram, guest_start, (uintptr_t)guest_end - (uintptr_t)guest_start);

    int machine = ioctl(kvm, KVM_CREATE_VM, 0);
    struct kvm_userspace_memory_region region = {0, 0, GUEST_RAM, size, (uintptr_t)ram};
    require(!ioctl(machine, (int)KVM_SET_USER_MEMORY_REGION, &region), "cannot make a guest");
    vcpu = ioctl(machine, KVM_CREATE_VCPU, 0);
    state = mmap(NULL, sizeof *state, PROT_READ, MAP_SHARED, vcpu, 0);
    require(state != MAP_FAILED, "cannot make a vCPU");
    set_register(offsetof(struct user_regs_struct, pc), GUEST_RAM);

    // The second pass has all that the first has, but for the faults.
    uint64_t faulting = cycles_to_touch(1, pages), mapped = cycles_to_touch(1, pages);
    // NOLINTNEXTLINE(clang-analyzer-optin.taint.TaintedDiv): a size is never 0
    report("kvm_fault", "cycles", (double)(faulting - mapped) / (double)pages);
    printf("kvm: %zu faults\n", pages);
    return 0;
}
