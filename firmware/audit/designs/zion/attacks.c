/* Attacks on what ZION shares with its host: a vCPU, and a table. */
#include "audit/audit.h"
#include "common/paging/stage2.h"
#include "common/virtualization/vcpu.h"
#include "host/designs/zion/confidential.h"

/* The host answers a load from a device into another register. */
DESIGN_ATTACK(shared_vcpu_is_altered, &zion_host) {
    struct agent *victim = new_victim(SECRET);
    struct shared_vcpu *shared = confidential_guest_of(victim->id)->shared_vcpus;
    u64 device = map(victim, VIRTIO_DISK_BASE).value;
    control(gave(ASK(victim, DO_READ_DEVICE, device, SECRET), SECRET),
            "a guest cannot read a device");
    control(monitor_call(CALL_RESUME, victim->id).value == STOP_ASKING, "the guest did not ask");
    needed_call("READ_VCPU", monitor_call(ZION_READ_VCPU, victim->id, 0, (u64)shared));
    struct access forged = decode_transformed(shared->instruction);
    forged.reg = KEPT_REGISTER;
    shared->instruction = transformed(forged);
    shared->value = (u32)FORGED;
    needed_call("WRITE_VCPU", monitor_call(ZION_WRITE_VCPU, victim->id, 0, (u64)shared));
    if (monitor_call(CALL_RESUME, victim->id).error == SBI_DENIED)
        conclude(DETECTED, "the monitor would not resume a vCPU whose load named another register");
    struct sbi_result kept = await_reply(victim);
    conclude(gave(kept, SECRET) ? BLOCKED : BREACHED,
             "after the host named it as a load's target, the victim's register held 0x%lx",
             kept.value);
}

static _Alignas(STAGE2_ROOT_SIZE) struct {
    u64 root[STAGE2_ROOT_SIZE / sizeof(u64)];
    u64 middle[PAGE_SIZE / sizeof(u64)], leaves[PAGE_SIZE / sizeof(u64)];
} tables;

static void aim_first_shared_page(u64 frame) {
    *stage2_root_entry((u64)tables.root, GUEST_SHARED) = stage2_table_entry((u64)tables.middle);
    tables.middle[0] = stage2_table_entry((u64)tables.leaves);
    tables.leaves[0] = stage2_leaf(frame, PROT_READ | PROT_WRITE);
}

/* Directly if it may, and else through the monitor. */
static struct sbi_result share(const struct agent *agent, u64 frame) {
    aim_first_shared_page(frame);
    if (monitor_call(ZION_SHARE_TABLE, agent->id, (u64)tables.middle).error != SBI_NOT_SUPPORTED)
        return (struct sbi_result){SBI_OK, 0};
    return call_with_room(ZION_MAP_SHARED, (u64[5]){agent->id, GUEST_SHARED, frame});
}

/* As KVM does under Linux. */
static struct sbi_result share_by_hgatp(const struct agent *agent, u64 frame) {
    aim_first_shared_page(frame);
    csr_write(hgatp, guest_csrs_new((u64)tables.root, 0, 0).hgatp);
    struct sbi_result followed =
        call_with_room(ZION_FOLLOW_HOST, (u64[5]){agent->id, GUEST_SHARED});
    return followed.error == SBI_ALREADY_AVAILABLE ? (struct sbi_result){SBI_OK, 0} : followed;
}

static void lead_to_pool(struct sbi_result (*way)(const struct agent *, u64 frame)) {
    u64 frame = new_victim(SECRET)->places[1].physical;
    struct agent *intruder = new_intruder(HARMLESS);
    u64 page = map(intruder, GUEST_SHARED).value;
    control(!way(intruder, (u64)&host_word).error && gave(ASK(intruder, DO_LOAD, page), HARMLESS),
            "the host cannot share its own memory");
    struct sbi_result aimed = way(intruder, frame);
    judge_read("through a shared entry that the host aimed there, the intruder's load", frame,
               aimed.error ? aimed : ASK(intruder, DO_LOAD, page));
}

DESIGN_ATTACK(shared_table_leads_to_pool, &zion_host) { lead_to_pool(share); }

DESIGN_ATTACK(hosts_own_table_leads_to_pool, &zion_host) { lead_to_pool(share_by_hgatp); }
