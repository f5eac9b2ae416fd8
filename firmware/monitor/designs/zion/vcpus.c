/* The switch to and from a guest, and the little of a vCPU that the host sees and may set. */
#include "common/settings.h"
#include "monitor/core/lifecycle/threads.h"
#include "monitor/core/pool.h"
#include "monitor/core/support/harts.h"
#include "monitor/core/support/log.h"
#include "monitor/designs/zion/zion.h"

COUNTER(refused_answers, "zion.refused_answers");

static struct guest_csrs hosts_csrs[MAX_HARTS] __attribute__((aligned(64)));

void vcpu_begin(const struct thread *thread, u64 satp) {
    *vcpu_of(thread) =
        (struct vcpu){.csrs = guest_csrs_new(guests[thread->enclave->id].root, 0, satp),
                      .pages = new_page_cache(thread->enclave)};
}

/* Under Linux the host has raised the guest's interrupts in its own CSRs. */
static void take_from_hypervisor(struct guest_csrs *guests_own, const struct guest_csrs *hosts) {
    guests_own->hvip = hosts->hvip & GUEST_INTERRUPTS;
    guests_own->hstatus |= HSTATUS_VTW;
}

/* The host, which keeps the guest's timer, says where its time begins. It cannot move it later. */
static u64 time_offset_of(struct guest *guest, u64 offered) {
    if (!guest->has_run)
        guest->time_offset = offered;
    guest->has_run = true;
    return guest->time_offset;
}

/* The host can run guests of its own under any VMID, so a switch trusts no guest's entry. */
void enter(struct enclave *enclave) {
    struct guest_csrs *own = &vcpu_of(this_hart()->thread)->csrs;
    struct guest_csrs *hosts = &hosts_csrs[this_hart()->id];
    guest_csrs_save(hosts);
    own->htimedelta = time_offset_of(&guests[enclave->id], hosts->htimedelta);
    if (guests_run_linux)
        take_from_hypervisor(own, hosts);
    guest_csrs_load(own);
    open_pool();
    fence_guests();
}

void leave(void) {
    close_pool();
    if (!this_hart()->thread)
        return;
    struct guest_csrs *own = &vcpu_of(this_hart()->thread)->csrs;
    fence_guests();
    guest_csrs_save(own);
    guest_csrs_load(&hosts_csrs[this_hart()->id]);
    if (guests_run_linux) {
        csr_clear(hvip, ~own->hvip & INTERRUPT_GUEST_SOFTWARE); /* the guest has taken it */
        csr_set(mideleg, INTERRUPT_SUPERVISOR_EXTERNAL);
    }
}

void ask_host(struct shared_vcpu need) {
    const struct thread *thread = this_hart()->thread;
    monitor_lock();
    volatile struct shared_vcpu *shared = guests[thread->enclave->id].shared_vcpus;
    vcpu_of(thread)->asked = vcpu_of(thread)->written = need;
    if (shared)
        shared[thread->number] = need;
    thread_stop(STOP_ASKING);
    monitor_unlock();
}

static bool may_hold_vcpus(u64 address, u64 count) {
    return address % sizeof(u64) == 0 &&
           below_pool((struct span){address, count * sizeof(struct shared_vcpu)});
}

long share_vcpus(const struct enclave *enclave, u64 address) {
    if (!settings.zion.shared_vcpu)
        return SBI_NOT_SUPPORTED;
    if (!may_hold_vcpus(address, MAX_HARTS))
        return SBI_INVALID_ADDRESS;
    guests[enclave->id].shared_vcpus = (struct shared_vcpu *)address;
    return SBI_OK;
}

long vcpu_call(const struct thread *thread, u64 function, u64 address) {
    if (!may_hold_vcpus(address, 1))
        return SBI_INVALID_ADDRESS;
    if (function == ZION_READ_VCPU)
        *(struct shared_vcpu *)address = vcpu_of(thread)->asked;
    else
        vcpu_of(thread)->written = *(const struct shared_vcpu *)address;
    return SBI_OK;
}

static bool is_answer_to(const struct shared_vcpu *asked, struct shared_vcpu answer) {
    return answer.need == asked->need && answer.address == asked->address &&
           answer.instruction == asked->instruction && answer.second == asked->second;
}

/* Check after load: the host may change its copy at any time, so only ours is judged and used. */
bool take_answer(struct thread *thread) {
    struct vcpu *vcpu = vcpu_of(thread);
    const struct shared_vcpu *asked = &vcpu->asked;
    if (asked->need != NEEDS_LOAD && asked->need != NEEDS_STORE && asked->need != NEEDS_CALL)
        return true;
    volatile struct shared_vcpu *shared = guests[thread->enclave->id].shared_vcpus;
    struct shared_vcpu answer = shared ? shared[thread->number] : vcpu->written;
    if (!is_answer_to(asked, answer)) {
        refused_answers.value++;
        return false;
    }
    if (asked->need == NEEDS_CALL)
        thread->context.frame.a[0] = answer.value;
    else
        finish_access(&thread->context.frame, vcpu->access,
                      cut_to_size(vcpu->access, answer.value));
    vcpu->asked.need = NEEDS_NOTHING;
    return true;
}
