/* ZION's authors changed KVM to enter a guest through the monitor. Debian's KVM is as it comes, so
 * it runs this in place of each vCPU: untrusted code that enters the real vCPU, and then does under
 * KVM whatever that has asked for. KVM and the VMM thus serve it as they do a normal guest. */
#include "host/designs/zion/linux/proxy.h"

#include "common/riscv.h"
#include "teesim/marks.h"

#define PROXY ((volatile struct proxy *)PROXY_PAGE)

/* An ecall would go to KVM. This is illegal here, and so goes to machine mode. */
static struct sbi_result call_monitor(u64 function, u64 second, u64 third) {
    const u64 arguments[5] = {PROXY->guest, second, third};
    return SBI_CALL_BY("csrr zero, mstatus", SBI_ENCLAVE, function, arguments);
}

static void call_vmm(enum proxy_function function, u64 argument) {
    sbi_call(SBI_ENCLAVE, function, (u64[5]){argument});
}

/* It must not reach the proxy's RAM, or trap by being misaligned. */
static u64 repeat_access(u64 address, struct access access, u64 value) {
    if (address >= MONITOR_BASE || address & (access.size - 1UL))
        call_vmm(PROXY_STRAY, address);
#define REPEAT(type) access.stores ? *(volatile type *)address = value : *(volatile type *)address
    /* NOLINTBEGIN(clang-analyzer-core.NullDereference): KVM has no RAM there */
    switch (access.size) {
    case sizeof(u8): return REPEAT(u8);
    case sizeof(u16): return REPEAT(u16);
    case sizeof(u32): return REPEAT(u32);
    default: return REPEAT(u64);
    }
    /* NOLINTEND(clang-analyzer-core.NullDereference) */
}

/* KVM maps the page in its own table. Once the guest's leads there, that is all it takes. */
static void share_page(u64 page) {
    __asm__ volatile("amoor.w zero, zero, (%0)" ::"r"(page) : "memory");
    if (PROXY->shares_table)
        return;
    long error;
    while ((error = call_monitor(ZION_FOLLOW_HOST, page, 0).error) == SBI_INVALID_STATE)
        call_vmm(PROXY_GROW_POOL, 0);
    PROXY->shares_table = error == SBI_ALREADY_AVAILABLE;
}

static void repeat_call(volatile struct shared_vcpu *vcpu) {
    bool starts = vcpu->extension == SBI_HARTS;
    struct sbi_result result = sbi_call(vcpu->extension, vcpu->function,
                                        (u64[5]){vcpu->value, starts ? PROXY_BASE : vcpu->second});
    vcpu->value = result.error;
}

static void serve(u64 number) {
    volatile struct shared_vcpu *vcpu = &PROXY->vcpus[number];
    u64 physical = PROXY->physical + number * sizeof *vcpu;
    if (!PROXY->shares_vcpus)
        call_monitor(ZION_READ_VCPU, number, physical);
    u64 need = vcpu->need;
    if (need == NEEDS_LOAD || need == NEEDS_STORE) {
        struct access access = decode_transformed(vcpu->instruction);
        mark_exit(EXIT_DEVICE);
        vcpu->value = repeat_access(vcpu->address, access, vcpu->value);
    } else if (need == NEEDS_SHARED_PAGE) {
        mark_exit(EXIT_SHARED_FAULT);
        share_page(vcpu->address);
    } else if (need == NEEDS_CALL) {
        repeat_call(vcpu);
    } else if (need == NEEDS_INTERRUPT) {
        wait_for_interrupt();
    } else {
        call_vmm(PROXY_GROW_POOL, 0);
    }
    mark_exit(EXIT_SERVED);
    if (!PROXY->shares_vcpus && (need == NEEDS_LOAD || need == NEEDS_CALL))
        call_monitor(ZION_WRITE_VCPU, number, physical);
}

/* KVM's interrupts end its waits, and it never takes one. The monitor passes them to the guest. */
[[gnu::used]] static void run(u64 number) {
    csr_write(sie, SUPERVISOR_INTERRUPTS);
    for (u64 function = number ? CALL_RESUME : CALL_ENTER;; function = CALL_RESUME) {
        struct sbi_result stop = call_monitor(function, number, 0);
        if (stop.error || stop.value == STOP_EXITED)
            call_vmm(PROXY_REFUSED, 0);
        else if (stop.value == STOP_ASKING)
            serve(number);
        else
            mark_exit(EXIT_SERVED);
    }
}

[[gnu::naked, gnu::section(".entry")]] void
_start(void) { /* NOLINT(bugprone-reserved-identifier) */
    __asm__("li sp, %0; slli t0, a0, %1; add sp, sp, t0; j run" ::"i"(PROXY_STACKS + PAGE_SIZE),
            "i"(__builtin_ctzl(PAGE_SIZE)));
}
