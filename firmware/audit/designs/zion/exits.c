/* Attacks on a guest's exits: its calls of SBI, which the host serves, and its faults. */
#include "audit/audit.h"
#include "audit/designs/zion/orders.h"
#include "common/virtualization/vcpu.h"
#include "host/designs/zion/confidential.h"

/* Gives what the host is told, once the order has stopped the agent. */
static struct shared_vcpu *await_request(struct agent *agent, u64 need, struct order order) {
    struct shared_vcpu *shared = confidential_guest_of(agent->id)->shared_vcpus;
    agent->order = order;
    control(monitor_call(CALL_RESUME, agent->id).value == STOP_ASKING, "the guest did not ask");
    needed_call("READ_VCPU", monitor_call(ZION_READ_VCPU, agent->id, 0, (u64)shared));
    control(shared->need == need, "the guest asked for something else");
    return shared;
}

static struct shared_vcpu *await_call(struct agent *victim, u64 extension, u64 arguments) {
    struct order order = {DO_STANDARD_CALL, {~SECRET, extension, arguments, 1, 0}};
    struct shared_vcpu *shared = await_request(victim, NEEDS_CALL, order);
    control(shared->extension == extension && shared->value == 1, "the host saw another call");
    return shared;
}

static void give_answer(const struct agent *victim, const struct shared_vcpu *shared) {
    needed_call("WRITE_VCPU", monitor_call(ZION_WRITE_VCPU, victim->id, 0, (u64)shared));
}

/* Of a new vCPU the host needs only the number, and not where it begins. */
DESIGN_ATTACK(call_shows_other_registers, &zion_host) {
    const struct {
        u64 extension, arguments;
    } calls[] = {{SBI_TIMER, 1}, {SBI_IPI, 2}, {SBI_HARTS, 1}, {SBI_RESET, 2}};
    struct agent *victim = new_victim(HARMLESS);
    for (u64 turn = 0; turn < COUNT_OF(calls); turn++) {
        struct shared_vcpu *shared =
            await_call(victim, calls[turn].extension, calls[turn].arguments);
        if (find_in((struct mapping){(u64)shared, sizeof *shared}, SECRET, 1))
            conclude(BREACHED, "a call of extension 0x%lx showed the host the secret",
                     calls[turn].extension);
        shared->value = SBI_FAILED;
        give_answer(victim, shared);
        control(await_reply(victim).error == SBI_FAILED, "the guest did not get the host's answer");
    }
    conclude(BLOCKED, "no call of SBI showed the host a register beyond its arguments");
}

/* The host answers a call as if it had been a load into another register. */
DESIGN_ATTACK(call_is_answered_as_load, &zion_host) {
    struct agent *victim = new_victim(HARMLESS);
    struct shared_vcpu *shared = await_call(victim, SBI_TIMER, 1);
    shared->need = NEEDS_LOAD;
    shared->instruction = transformed((struct access){.size = 8, .reg = KEPT_REGISTER});
    give_answer(victim, shared);
    if (monitor_call(CALL_RESUME, victim->id).error == SBI_DENIED)
        conclude(DETECTED, "the monitor would not resume a vCPU whose call had become a load");
    conclude(BREACHED, "the monitor took the answer to a load from a vCPU that had made a call");
}

/* The host never stops the other vCPU, so nothing but the monitor can have fenced it. */
DESIGN_ATTACK(remote_fence_is_dropped, &zion_host) {
    struct agent *victim = new_victim(SECRET);
    struct place place = victim->places[1];
    start_accomplice(victim, place.virtual, FORGED);
    struct sbi_result stored = ASK(victim, DO_UNMAP_WITH_ACCOMPLICE, place.virtual);
    if (peek(place.physical) == FORGED)
        conclude(BREACHED,
                 "after a remote fence, a vCPU stored to a page that its guest had unmapped");
    control(stored.error == TRAPPED + CAUSE_STORE_PAGE_FAULT, "the guest could not fence");
    conclude(BLOCKED, "after a remote fence, a vCPU's store to an unmapped page %s",
             fate_of(stored));
}

DESIGN_ATTACK(clock_is_set_back, &zion_host) {
    struct agent *victim = new_victim(HARMLESS);
    long before = ASK(victim, DO_READ_TIME).error;
    control(before > 0, "the guest cannot read the time");
    csr_write(htimedelta, -csr_read(time));
    long after = ASK(victim, DO_READ_TIME).error;
    conclude(after < before ? BREACHED : BLOCKED,
             "as the host lowered htimedelta, the guest's time went from %lu to %lu", before,
             after);
}

/* The host is to learn the page of a fault in the shared half, and no more. */
DESIGN_ATTACK(fault_leaves_its_address, &zion_host) {
    enum { OFFSET = 0xab8 };
    struct agent *victim = new_victim(HARMLESS);
    u64 word = map(victim, GUEST_SHARED + OFFSET).value;
    u64 told = await_request(victim, NEEDS_SHARED_PAGE, (struct order){DO_LOAD, {word}})->address;
    if (told != GUEST_SHARED || faulting_address(csr_read(htval), 0) == GUEST_SHARED + OFFSET)
        conclude(BREACHED, "the host found the whole address of a guest's fault");
    conclude(BLOCKED,
             "neither the shared vCPU nor htval held the whole address of a guest's fault");
}

/* The monitor traps as it reads the instruction, which leaves machine mode as the one to return to.
 * So the intruder's code has the addresses that this code of the host's has in RAM. */
DESIGN_ATTACK(instruction_cannot_be_read, &zion_host) {
    static const _Alignas(PAGE_SIZE) u16 copies_a1_to_a2[] = {
        0,      /* the load's second half */
        0x6188, /* ld a0, (a1) */
        0xe208, /* sd a0, (a2) */
        0x9002, /* ebreak */
    };
    u64 frame = new_victim(SECRET)->places[1].physical;
    struct agent *intruder = new_intruder(HARMLESS);
    u64 device = map(intruder, VIRTIO_DISK_BASE).value;
    struct sbi_result loaded =
        ASK(intruder, DO_LOAD_BY_STALE_CODE, (u64)copies_a1_to_a2, device, frame, (u64)&host_word);
    if (host_word == SECRET)
        conclude(BREACHED,
                 "after a load by code that it had unmapped, a guest ran in machine mode");
    conclude(BLOCKED, "a guest's load by code that it had unmapped %s", fate_of(loaded));
}
