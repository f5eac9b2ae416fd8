/* /dev/vda, a guest's virtio disk, behind a write-back cache of half the memory that is free when
 * it is first opened. Each extent of the disk has one slot there. */
#include "runtime/modules/bounce.h"
#include "runtime/modules/vfs/inodes.h"

#define EXTENT_SIZE 0x20000UL /* Linux's default read-ahead */

static struct {
    struct rings rings;
    struct virtio_disk_request request;
    u8 answer;
    _Alignas(PAGE_SIZE) u8 data[EXTENT_SIZE];
} *const shared = (void *)DISK_BOUNCE;
static_assert(DISK_BOUNCE + sizeof *shared <= NET_BOUNCE);

/* Only the first `known` bytes are there, so that writing in order reads nothing. */
static struct slot {
    u8 *bytes;
    u64 start, known;
    u64 dirty_from, dirty_to;
    struct slot *next_dirty;
    bool listed;
} *slots, *dirty;

static u64 slot_count, disk_size;
static volatile u32 *device;
static struct virtqueue queue;

static long request(enum virtio_disk_kind kind, u64 offset, u64 size) {
    shared->request = (struct virtio_disk_request){kind, 0, offset / VIRTIO_SECTOR};
    shared->answer = VIRTIO_FAILED;
    const struct virtio_descriptor pieces[] = {
        for_device(shared_address(&shared->request), sizeof shared->request, false),
        for_device(shared_address(shared->data), size, kind == VIRTIO_READ),
        for_device(shared_address(&shared->answer), sizeof shared->answer, true)};
    run_request(device, 0, &queue, pieces, COUNT_OF(pieces));
    return shared->answer == VIRTIO_DONE ? 0 : -EIO;
}

static long read_rest(struct slot *slot) {
    u64 from = align_down(slot->known, VIRTIO_SECTOR),
        end = min(EXTENT_SIZE, disk_size - slot->start);
    TRY(request(VIRTIO_READ, slot->start + from, end - from));
    memcpy(slot->bytes + slot->known, shared->data + (slot->known - from), end - slot->known);
    slot->known = end;
    return 0;
}

static long write_back(struct slot *slot) {
    if (!slot->dirty_to)
        return 0;
    u64 from = align_down(slot->dirty_from, VIRTIO_SECTOR);
    u64 to = align_up(slot->dirty_to, VIRTIO_SECTOR);
    TRY(to > slot->known ? read_rest(slot) : 0);
    memcpy(shared->data, slot->bytes + from, to - from);
    TRY(request(VIRTIO_WRITE, slot->start + from, to - from));
    slot->dirty_to = 0;
    return 0;
}

static long claim(struct slot *slot, u64 start) {
    if (!slot->bytes)
        slot->bytes = try_allocate(EXTENT_SIZE);
    if (!slot->bytes || slot->start == start)
        return slot->bytes ? 0 : -ENOMEM;
    TRY(write_back(slot));
    slot->start = start;
    slot->known = 0;
    return 0;
}

static void note_written(struct slot *slot, u64 from, u64 to) {
    slot->dirty_from = slot->dirty_to ? min(slot->dirty_from, from) : from;
    slot->dirty_to = max(slot->dirty_to, to);
    slot->known = max(slot->known, to);
    if (!slot->listed) {
        slot->listed = true;
        slot->next_dirty = dirty;
        dirty = slot;
    }
}

/* As far as the end of one extent. */
static long move_piece(u64 position, u8 *buffer, u64 size, bool writing) {
    struct slot *slot = &slots[position / EXTENT_SIZE % slot_count];
    u64 offset = position % EXTENT_SIZE;
    size = min(size, EXTENT_SIZE - offset);
    TRY(claim(slot, position - offset));
    TRY(offset + (writing ? 0 : size) > slot->known ? read_rest(slot) : 0);
    memcpy(writing ? slot->bytes + offset : buffer, writing ? buffer : slot->bytes + offset, size);
    if (writing)
        note_written(slot, offset, offset + size);
    return size;
}

static long move(struct file *file, u64 buffer, u64 size, bool writing) {
    u64 done = 0;
    size = min(size, disk_size - min(file->position, disk_size));
    for (long moved; done < size; done += moved, file->position += moved) {
        moved = move_piece(file->position, (u8 *)buffer + done, size - done, writing);
        if (moved < 0)
            return done ? (long)done : moved;
    }
    return writing && !done ? -ENOSPC : (long)done;
}

static long sync_disk(struct file *) {
    for (; dirty; dirty = dirty->next_dirty) {
        TRY(write_back(dirty));
        dirty->listed = false;
    }
    return request(VIRTIO_FLUSH, 0, 0);
}

/* The extents that lie wholly in the range. */
static long evict(u64 start, u64 end) {
    end = end < disk_size ? align_down(end, EXTENT_SIZE) : disk_size;
    for (start = align_up(start, EXTENT_SIZE); start < end; start += EXTENT_SIZE) {
        struct slot *slot = &slots[start / EXTENT_SIZE % slot_count];
        if (slot->start == start) {
            TRY(write_back(slot));
            slot->known = 0;
        }
    }
    return 0;
}

/* O_DIRECT leaves nothing in the cache, and takes nothing from it. */
static long move_past_cache(struct file *file, u64 buffer, u64 size, bool writing) {
    if ((file->position | buffer | size) % VIRTIO_SECTOR)
        return -EINVAL;
    if (file->position >= disk_size)
        return writing ? -ENOSPC : 0;
    u64 start = file->position;
    size = min(min(size, disk_size - start), EXTENT_SIZE);
    TRY(evict(align_down(start, EXTENT_SIZE), align_up(start + size, EXTENT_SIZE)));
    if (writing)
        memcpy(shared->data, (const void *)buffer, size);
    TRY(request(writing ? VIRTIO_WRITE : VIRTIO_READ, start, size));
    if (!writing)
        memcpy((void *)buffer, shared->data, size);
    file->position += size;
    return size;
}

static long read_disk(struct file *file, u64 buffer, u64 size) {
    return (file->flags & O_DIRECT ? move_past_cache : move)(file, buffer, size, false);
}

static long write_disk(struct file *file, u64 buffer, u64 size) {
    return (file->flags & O_DIRECT ? move_past_cache : move)(file, buffer, size, true);
}

static long seek_disk(struct file *file, long offset, enum whence whence) {
    long position = seek_in(file, offset, whence, disk_size);
    return position > (long)disk_size ? -EINVAL : position;
}

static long control_disk(struct file *, u32 command, u64 address) {
    enum : u32 { BLKSSZGET = 0x1268, BLKGETSIZE64 = 0x80081272 };
    return command == BLKGETSIZE64 ? copy_out(address, &disk_size, sizeof disk_size)
           : command == BLKSSZGET  ? copy_out(address, &(int){VIRTIO_SECTOR}, sizeof(int))
                                   : refuse(ENOTTY);
}

/* It asks the device each time, which micro/exits relies on. */
static void describe_disk(struct file *, struct status *status) {
    status->size = virtio_disk_size(device);
}

const struct file_kind disk_kind = {S_IFBLK,
                                    sizeof(struct file),
                                    read_disk,
                                    write_disk,
                                    .seek = seek_disk,
                                    .ioctl = control_disk,
                                    .describe = describe_disk,
                                    .sync = sync_disk,
                                    .evict = evict};

SYSTEM_CALL(81, sync, void) { return device ? sync_disk(NULL) : 0; }
SYSTEM_CALL(267, syncfs, u64 descriptor) { return file_at(descriptor) ? 0 : -EBADF; }

long disk_start(struct inode *inode) {
    if (device)
        return 0;
    device = open_virtio(VIRTIO_DISK_BASE, VIRTIO_DISK, 1 << VIRTIO_HAS_FLUSH);
    if (!device)
        return -ENXIO;
    queue = open_queue(device, 0, &shared->rings);
    virtio_start(device);
    inode->object.size = disk_size = virtio_disk_size(device);
    slot_count = max(memory_left() / 2 / EXTENT_SIZE, 1);
    slots = allocate(slot_count * sizeof *slots);
    return 0;
}
