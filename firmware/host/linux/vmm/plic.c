/* A guest's interrupt controller. KVM has none of this kind, so each access to it is an exit. */
#include "host/linux/vmm/vmm.h"

enum {
    PENDING = 0x1000,
    ENABLES = 0x2000,
    ENABLES_STRIDE = 0x80,
    CONTEXTS = 0x200000,
    CONTEXT_STRIDE = 0x1000,
    THRESHOLD = 0,
    CLAIM = 4,
};

static u32 most_urgent(const struct plic *plic, u64 vcpu) {
    u32 waiting = plic->raised & ~plic->claimed & plic->contexts[vcpu].enabled;
    u32 best = 0, priority = plic->contexts[vcpu].threshold;
    for (u32 source = 1; source <= GUEST_INTERRUPT_SOURCES; source++) {
        if (waiting >> source & 1 && plic->priorities[source] > priority) {
            best = source;
            priority = plic->priorities[source];
        }
    }
    return best;
}

static void update(struct guest *guest) {
    for (u64 vcpu = 0; vcpu < guest->vcpu_count; vcpu++) {
        bool due = most_urgent(&guest->plic, vcpu);
        struct kvm_interrupt line = {due ? KVM_INTERRUPT_SET : KVM_INTERRUPT_UNSET};
        if (due != guest->plic.contexts[vcpu].interrupted)
            ioctl(guest->vcpus[vcpu].file, (int)KVM_INTERRUPT, &line);
        guest->plic.contexts[vcpu].interrupted = due;
    }
}

void plic_set(struct guest *guest, u32 source, bool raised) {
    guest->plic.raised = (guest->plic.raised & ~(1U << source)) | (u32)raised << source;
    update(guest);
}

static u32 plain(u32 *word, struct device_access access) {
    return access.stores ? *word = access.value : *word;
}

static u32 claim_or_complete(struct plic *plic, u64 vcpu, struct device_access access) {
    if (access.stores)
        return plic->claimed &= ~(1U << access.value % 32);
    u32 source = most_urgent(plic, vcpu);
    plic->claimed |= 1U << source;
    return source;
}

/* As on the real machine, each hart has a context for machine mode and then one for Linux. */
static u32 access_register(struct plic *plic, struct device_access access) {
    if (access.offset < sizeof plic->priorities)
        return plain(&plic->priorities[access.offset / sizeof(u32)], access);
    if (access.offset < ENABLES)
        return access.offset == PENDING ? plic->raised & ~plic->claimed : 0;
    bool enables = access.offset < CONTEXTS;
    u64 offset = access.offset - (enables ? ENABLES : CONTEXTS);
    u64 stride = enables ? ENABLES_STRIDE : CONTEXT_STRIDE, vcpu = offset / stride / 2;
    if (offset / stride % 2 == 0 || vcpu >= MAX_HARTS)
        return 0;
    if (enables)
        return offset % stride ? 0 : plain(&plic->contexts[vcpu].enabled, access);
    if (offset % stride == THRESHOLD)
        return plain(&plic->contexts[vcpu].threshold, access);
    return offset % stride == CLAIM ? claim_or_complete(plic, vcpu, access) : 0;
}

u64 plic_access(struct guest *guest, struct device_access access) {
    u32 loaded = access_register(&guest->plic, access);
    update(guest);
    return loaded;
}
