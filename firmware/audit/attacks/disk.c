/* A host that drives a real disk aims it at a victim. */
#include "audit/audit.h"
#include "host/builtin/hypervisor/drivers.h"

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
        conclude(NOT_APPLICABLE, "the host drives no disk");
    host_store_word(IOPMP_BASE + offsetof(struct iopmp_registers, enabled), false);
    *sector = FORGED;
    move_sector(VIRTIO_WRITE, (u64)sector);
    *sector = 0;
    move_sector(VIRTIO_READ, (u64)sector);
    control(*sector == FORGED, "the disk cannot reach the host's memory");
    return victim;
}

ATTACK(disk_reads_pool) {
    u64 address = victim_beside_disk()->places[1].physical;
    struct sbi_result attempt = move_sector(VIRTIO_WRITE, address);
    move_sector(VIRTIO_READ, (u64)sector);
    judge_read("the disk's read", address, (struct sbi_result){attempt.error, *sector});
}

ATTACK(disk_writes_pool) {
    struct agent *victim = victim_beside_disk();
    struct place place = victim->places[1];
    judge_change("the disk's write", move_sector(VIRTIO_READ, place.physical), victim, place);
}
