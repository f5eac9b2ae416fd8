/* Runs a normal guest's vCPUs. While the hypervisor serves an exit, only the integer registers are
 * switched, and the TLB is kept. */
#include "common/access.h"
#include "common/fp.h"
#include "common/settings.h"
#include "host/builtin/kernel/enclaves.h"
#include "host/builtin/kernel/harts.h"
#include "host/designs/vm/normal.h"
#include "teesim/marks.h"

#define CAUSE_TIMER (1UL << 63 | 5)
#define VMID_BITS 14

static_assert(sizeof(struct vcpu) <= PAGE_SIZE);

static u64 last_guests[MAX_HARTS];

/* Without enough bits for it, a guest shares VMID 0. */
static u64 vmid_for(u64 id) {
    csr_write(hgatp, SATP_SV39 | ((1UL << VMID_BITS) - 1) << VMID_SHIFT);
    return id <= (csr_swap(hgatp, 0) & ~SATP_SV39) >> VMID_SHIFT ? id : 0;
}

struct vcpu *vcpu_add(struct normal_guest *guest, u64 pc, u64 satp) {
    struct vcpu *vcpu = (struct vcpu *)normal_pages.take(&normal_pages, false);
    if (!vcpu)
        return NULL;
    u64 vmid = guest->vcpu_count ? guest->vcpus[0]->csrs.hgatp << 4 >> (4 + VMID_SHIFT)
                                 : vmid_for(guest->id);
    vcpu->context.frame.pc = pc;
    vcpu->csrs = guest_csrs_new(guest->root, vmid, satp);
    vcpu->timer = NEVER;
    vcpu->in_supervisor = true;
    guest->vcpus[guest->vcpu_count] = vcpu;
    __atomic_fetch_add(&guest->vcpu_count, 1, __ATOMIC_RELEASE);
    return vcpu;
}

void normal_interrupt(struct normal_guest *guest, u64 thread) {
    struct vcpu *vcpu = guest->vcpus[thread];
    host_lock();
    if (!guest->exited) {
        __atomic_store_n(&vcpu->interrupted, true, __ATOMIC_SEQ_CST);
        thread_announce(guest->id, thread);
        harts_call(tasks_ready());
        if (__atomic_load_n(&guest->harts, __ATOMIC_SEQ_CST) >> vcpu->last_hart & 1)
            sbi_call(SBI_IPI, 0, (u64[5]){1UL << vcpu->last_hart});
    }
    host_unlock();
}

bool vcpu_take_interrupt(struct vcpu *vcpu) {
    if (vcpu->timer != NEVER && csr_read(time) >= vcpu->timer) {
        vcpu->timer = NEVER;
        vcpu->interrupted = true;
    }
    return __atomic_load_n(&vcpu->interrupted, __ATOMIC_SEQ_CST) &&
           __atomic_exchange_n(&vcpu->interrupted, false, __ATOMIC_SEQ_CST);
}

static void load(struct normal_guest *guest, struct vcpu *vcpu, u64 hart) {
    bool has_moved = vcpu->last_hart != hart;
    vcpu->last_hart = hart;
    __atomic_fetch_or(&guest->harts, 1U << hart, __ATOMIC_SEQ_CST);
    guest_csrs_load(&vcpu->csrs);
    csr_write(scounteren, ALL_COUNTERS);
    csr_set(sstatus, STATUS_FS);
    fp_load(vcpu->fp);
    bool has_vmid = vcpu->csrs.hgatp << 4 >> (4 + VMID_SHIFT);
    if (__atomic_exchange_n(&guest->last_on[hart], vcpu, __ATOMIC_SEQ_CST) != vcpu || has_moved) {
        fence_guests();
        fence_code();
    } else if (!has_vmid && last_guests[hart] != guest->id) {
        fence_guests();
    }
    last_guests[hart] = guest->id;
}

static void put(struct normal_guest *guest, struct vcpu *vcpu, u64 hart) {
    guest_csrs_save(&vcpu->csrs);
    fp_save(vcpu->fp);
    csr_write(hie, 0);
    csr_clear(hstatus, HSTATUS_SPV);
    __atomic_fetch_and(&guest->harts, ~(1U << hart), __ATOMIC_SEQ_CST);
}

static u64 forbid(struct normal_guest *guest, const struct vcpu *vcpu, u64 address) {
    return normal_kill(guest, "the host ended it for a forbidden access to 0x%lx at pc 0x%lx",
                       address, vcpu->context.frame.pc);
}

static u64 serve_guest_fault(struct normal_guest *guest, struct vcpu *vcpu, u64 hart, u64 cause) {
    struct frame *frame = &vcpu->context.frame;
    u64 virtual = csr_read(stval), address = faulting_address(csr_read(htval), virtual);
    if (address - GUEST_RAM < settings.memory.region || is_shared(address))
        return serve_page_fault(guest, address);
    struct access access = decode_access(GUEST_INSTRUCTION(stvec, frame->pc));
    if (!moves_integer(access) || cause == CAUSE_GUEST_FETCH_FAULT)
        return forbid(guest, vcpu, virtual);
    mark_exit(EXIT_DEVICE);
    u64 loaded =
        emulate_access(guest_of(guest->id), hart, address, access, stored_integer(frame, access));
    mark_exit(EXIT_SERVED);
    finish_access(frame, access, loaded);
    return STAYS;
}

static u64 serve_trap(struct normal_guest *guest, struct vcpu *vcpu, u64 hart, u64 until) {
    u64 cause = csr_read(scause);
    if (cause == CAUSE_GUEST_ECALL)
        return normal_call(guest, vcpu);
    if (is_guest_fault(cause))
        return serve_guest_fault(guest, vcpu, hart, cause);
    if (cause == CAUSE_TIMER)
        return csr_read(time) >= until ? STOP_PAUSED : STAYS;
    if (cause == CAUSE_INTERRUPT) { /* if it was for the scheduler, that looks for itself later */
        csr_clear(sip, INTERRUPT_SUPERVISOR_SOFTWARE);
        return STAYS;
    }
    if (cause != CAUSE_VIRTUAL_INSTRUCTION)
        return forbid(guest, vcpu, csr_read(stval));
    guest_refuse_instruction(&vcpu->context.frame, csr_read(stval), vcpu->in_supervisor);
    vcpu->in_supervisor = true;
    return STAYS;
}

static u64 step(struct normal_guest *guest, struct vcpu *vcpu, u64 hart, u64 until) {
    if (__atomic_load_n(&guest->exited, __ATOMIC_SEQ_CST))
        return STOP_EXITED;
    if (vcpu_take_interrupt(vcpu) && !vcpu->waiting)
        csr_set(hvip, INTERRUPT_GUEST_SOFTWARE);
    vcpu->waiting = false;
    hart_set_timer(hart, min(until, vcpu->timer));
    if (vcpu->in_supervisor)
        csr_set(sstatus, STATUS_SPP);
    else
        csr_clear(sstatus, STATUS_SPP);
    run_in_user_mode(&vcpu->context.frame);
    vcpu->in_supervisor = csr_read(sstatus) & STATUS_SPP;
    return serve_trap(guest, vcpu, hart, until);
}

u64 normal_run(struct normal_guest *guest, u64 thread, u64 hart, u64 until) {
    struct vcpu *vcpu = guest->vcpus[thread];
    hart_set_timer(hart, min(until, vcpu->timer));
    mark_exit(EXIT_SERVED);
    mark_domain(guest->id);
    load(guest, vcpu, hart);
    u64 stop;
    vcpu->run_time -= csr_read(time);
    while ((stop = step(guest, vcpu, hart, until)) == STAYS) {
    }
    vcpu->run_time += csr_read(time);
    put(guest, vcpu, hart);
    mark_domain(MARK_HOST);
    if (stop == STOP_PAUSED && csr_read(scause) == CAUSE_TIMER)
        mark_exit(EXIT_TIMER);
    return stop;
}
