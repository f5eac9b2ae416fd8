/* A guest's virtio disk: its share of the host's, through the host's page cache. A request is done
 * when its notification returns. */
#include <linux/virtio_blk.h>

#include "host/linux/vmm/vmm.h"

#include "common/settings.h"
#include "teesim/virtio.h"

static int disk = -1;
static u64 share; /* in bytes */

/* Linux's driver gives the header and the answer a piece each, around those of the data. */
static u8 carry_out(const struct guest *guest, const struct chain *chain, u64 *written) {
    struct virtio_blk_outhdr header;
    if (chain->pieces[0].iov_len != sizeof header)
        return VIRTIO_BLK_S_IOERR;
    memcpy(&header, chain->pieces[0].iov_base, sizeof header);
    if (header.type == VIRTIO_BLK_T_FLUSH)
        return fdatasync(disk) ? VIRTIO_BLK_S_IOERR : VIRTIO_BLK_S_OK;
    if (header.type != VIRTIO_BLK_T_IN && header.type != VIRTIO_BLK_T_OUT)
        return VIRTIO_BLK_S_UNSUPP;
    const struct iovec *data = chain->pieces + 1;
    int count = chain->count - 2;
    u64 size = 0, offset = header.sector * VIRTIO_SECTOR;
    for (int index = 0; index < count; index++)
        size += data[index].iov_len;
    if (header.sector > share / VIRTIO_SECTOR || !within(offset, size, 0, share))
        return VIRTIO_BLK_S_IOERR;
    bool reads = header.type == VIRTIO_BLK_T_IN;
    off_t place = (off_t)((guest->id - 1) * share + offset);
    if ((reads ? preadv : pwritev)(disk, data, count, place) != (ssize_t)size)
        return VIRTIO_BLK_S_IOERR;
    *written += reads ? size : 0;
    return VIRTIO_BLK_S_OK;
}

static void work_off(struct device *device, u32 queue) {
    struct chain chain;
    bool any = false;
    for (; virtio_peek(device, queue, &chain); any = true) {
        struct iovec answer = chain.pieces[chain.count - 1];
        if (chain.count < 2 || answer.iov_len != 1)
            guest_fail(device->guest, "it gave its disk a malformed request");
        u64 written = 1;
        *(u8 *)answer.iov_base = carry_out(device->guest, &chain, &written);
        virtio_hand_back(device, queue, &chain, written);
    }
    if (any)
        virtio_interrupt(device, queue);
}

void disk_begin(struct guest *guest) {
    if (disk < 0) {
        disk = open("/dev/vda", O_RDWR | O_CLOEXEC);
        require(disk >= 0, "/dev/vda");
        share = align_down(lseek(disk, 0, SEEK_END) / settings.enclaves, PAGE_SIZE);
    }
    guest->disk = (struct device){.guest = guest,
                                  .kind = VIRTIO_DISK,
                                  .source = VIRTIO_DISK_INTERRUPT,
                                  .features = 1 << VIRTIO_BLK_F_FLUSH | 1 << VIRTIO_BLK_F_SEG_MAX,
                                  .notify = work_off};
    struct virtio_blk_config its = {.capacity = share / VIRTIO_SECTOR,
                                    .seg_max = LONGEST_QUEUE - 2};
    memcpy(guest->disk.configuration, &its, sizeof guest->disk.configuration);
}
