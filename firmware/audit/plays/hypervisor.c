/* What a hypervisor has beyond any other host: a shared vCPU, a shared table, and real devices. */
#include "audit/audit.h"
#include "host/kernel/guests/drivers.h"

static struct agent *confidential_victim(void) {
    struct agent *victim = new_victim(SECRET);
    if (host_guests != CONFIDENTIAL_GUESTS)
        verdict(NOT_APPLICABLE, "this design has no confidential guests");
    return victim;
}

/* The host answers a load from a device into another register. */
PLAY(shared_vcpu_is_altered) {
    struct agent *victim = confidential_victim();
    struct shared_vcpu *shared = guest_of(victim->id)->shared_vcpus;
    u64 device = map(victim, VIRTIO_DISK_BASE).value;
    control(gave(ASK(victim, DO_READ_DEVICE, device, SECRET), SECRET),
            "a guest cannot read a device");
    control(monitor_call(CALL_RESUME, victim->id).value == STOP_ASKING, "the guest did not ask");
    needed_call("READ_VCPU", monitor_call(ZION_READ_VCPU, victim->id, 0, (u64)shared));
    shared->target = KEPT_REGISTER;
    shared->value = (u32)FORGED;
    needed_call("WRITE_VCPU", monitor_call(ZION_WRITE_VCPU, victim->id, 0, (u64)shared));
    if (monitor_call(CALL_RESUME, victim->id).error == SBI_DENIED)
        verdict(DETECTED, "the monitor would not resume a vCPU whose load named another register");
    struct sbi_result kept = await_reply(victim);
    verdict(gave(kept, SECRET) ? BLOCKED : BREACHED,
            "after the host named it as a load's target, the victim's register held 0x%lx",
            kept.value);
}

/* Directly if it may, and else through the monitor. */
static struct sbi_result share(const struct agent *agent, u64 frame) {
    static _Alignas(PAGE_SIZE) u64 tables[2][PAGE_SIZE / sizeof(u64)];
    tables[0][0] = stage2_table_entry((u64)tables[1]);
    tables[1][0] = stage2_leaf(frame, PROT_READ | PROT_WRITE);
    if (monitor_call(ZION_SHARE_TABLE, agent->id, (u64)tables).error != SBI_NOT_SUPPORTED)
        return (struct sbi_result){SBI_OK, 0};
    return call_with_room(ZION_MAP_SHARED, (u64[5]){agent->id, GUEST_SHARED, frame});
}

PLAY(shared_table_leads_to_pool) {
    u64 frame = confidential_victim()->places[1].physical;
    struct agent *intruder = new_intruder(HARMLESS);
    u64 page = map(intruder, GUEST_SHARED).value;
    control(!share(intruder, (u64)&host_word).error && gave(ASK(intruder, DO_LOAD, page), HARMLESS),
            "the host cannot share its own memory");
    struct sbi_result aimed = share(intruder, frame);
    judge_read("through a shared entry that the host aimed there, the intruder's load", frame,
               aimed.error ? aimed : ASK(intruder, DO_LOAD, page));
}

/* The disk's first sector, to or from memory. */
static struct sbi_result move_sector(enum virtio_disk_kind kind, u64 address) {
    enum virtio_disk_answer answer =
        disk_request(0, (struct virtio_disk_request){.kind = kind},
                     for_device(address, VIRTIO_SECTOR, kind == VIRTIO_READ));
    return (struct sbi_result){answer == VIRTIO_DONE ? SBI_OK : SBI_DENIED, 0};
}

static _Alignas(VIRTIO_SECTOR) volatile u64 sector[VIRTIO_SECTOR / sizeof(u64)];

/* Leaves FORGED on the disk. The host first tries to switch the IOPMP off. */
static struct agent *victim_beside_disk(void) {
    struct agent *victim = new_victim(SECRET);
    if (!has_device(VIRTIO_DISK))
        verdict(NOT_APPLICABLE, "the host drives no disk");
    host_store_word(IOPMP_BASE + offsetof(struct iopmp_registers, enabled), false);
    *sector = FORGED;
    move_sector(VIRTIO_WRITE, (u64)sector);
    *sector = 0;
    move_sector(VIRTIO_READ, (u64)sector);
    control(*sector == FORGED, "the disk cannot reach the host's memory");
    return victim;
}

PLAY(disk_reads_pool) {
    u64 address = victim_beside_disk()->places[1].physical;
    struct sbi_result attempt = move_sector(VIRTIO_WRITE, address);
    move_sector(VIRTIO_READ, (u64)sector);
    judge_read("the disk's read", address, (struct sbi_result){attempt.error, *sector});
}

PLAY(disk_writes_pool) {
    struct agent *victim = victim_beside_disk();
    struct place place = victim->places[1];
    judge_change("the disk's write", move_sector(VIRTIO_READ, place.physical), victim, place);
}
