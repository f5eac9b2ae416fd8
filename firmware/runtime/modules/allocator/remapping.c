/* mremap(), which moves pages and not their bytes. */
#include "runtime/loading/launch.h"
#include "runtime/modules/allocator/allocator.h"

enum { MREMAP_MAYMOVE = 1, MREMAP_FIXED = 2, MREMAP_DONTUNMAP = 4 };

/* The part of `whole` from `start` on. */
static struct area part_of(struct area whole, u64 start) {
    whole.offset += start - whole.start;
    whole.start = start;
    return whole;
}

static bool gets_megapages(const struct area *area) { return !area->object && area->protection; }

static void set_size(struct area *area, u64 size, bool may_round) {
    u64 end = area->start + size;
    area->end =
        may_round && gets_megapages(area) && is_rounded(size) ? align_up(end, MEGAPAGE_SIZE) : end;
    area->asked_end = end < area->end ? end : 0;
}

/* Maps the end of the area, which is new. If megapages run out, small ones come on demand. */
static void extend(struct area area, u64 start) {
    if (start >= area.end)
        return;
    area = part_of(area, start);
    if (!gets_megapages(&area) || !affordable(area.end - start) || !space_map_anonymous(area))
        space_map(area);
    if (area.locked)
        populate(start, area.end);
}

static bool grow_in_place(struct area *old, struct area area, u64 end, u64 size) {
    if (old->end != end)
        return false;
    if (area.start + size <= end) { /* into its rounding */
        old->asked_end = area.start + size < end ? area.start + size : 0;
        return true;
    }
    set_size(&area, size, true);
    if (area.end > current->space->mappings_end || !space_is_free(end, area.end))
        return false;
    old->asked_end = 0;
    extend(area, end);
    return true;
}

/* A target of 0 is chosen here, so that megapages stay whole. */
static long move(struct area area, u64 end, u64 size, u64 target, bool keeps_old) {
    u64 start = area.start, phase = end - start >= MEGAPAGE_SIZE ? start % MEGAPAGE_SIZE : 0;
    bool large = !target && launch.megapages && size >= MEGAPAGE_SIZE;
    area.start = target
                     ?: large ? space_find(align_up(phase + size, MEGAPAGE_SIZE) - phase,
                                           MEGAPAGE_SIZE, phase)
                              : space_find(size, PAGE_SIZE, 0);
    if (!area.start)
        return -ENOMEM;
    set_size(&area, size, large);
    struct area moved = area;
    moved.end = min(area.start + end - start, area.end);
    moved.asked_end = area.asked_end < moved.end ? area.asked_end : 0;
    if (end > start) {
        space_map(moved);
        move_pages((struct move){start, area.start, moved.end - moved.start});
    }
    extend(area, moved.end);
    if (!keeps_old && end > start)
        space_unmap(start, end);
    return area.start;
}

static bool are_valid(u64 start, u64 size, u64 new_size, u64 flags, u64 target) {
    if (flags & MREMAP_FIXED && (range_end(target, new_size) < 0 || !target ||
                                 (start + size > target && target + new_size > start)))
        return false;
    return new_size && new_size <= SPACE_END && start % PAGE_SIZE == 0 &&
           !(flags & ~(MREMAP_MAYMOVE | MREMAP_FIXED | MREMAP_DONTUNMAP)) &&
           (!flags || flags & MREMAP_MAYMOVE) && (!(flags & MREMAP_DONTUNMAP) || size == new_size);
}

SYSTEM_CALL(216, mremap, u64 start, u64 size, u64 new_size, u64 flags, u64 target) {
    size = align_up(size, PAGE_SIZE);
    new_size = align_up(new_size, PAGE_SIZE);
    if (!are_valid(start, size, new_size, flags, target) || size > SPACE_END)
        return -EINVAL;
    struct area *old = area_from(start);
    bool must_move = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP);
    if (!old || old->start > start ||
        ((must_move || new_size > size) && old->end < start + min(size, new_size)))
        return -EFAULT;
    if (!size && !old->shared)
        return -EINVAL;
    struct area area = part_of(*old, start);
    u64 added = flags & MREMAP_DONTUNMAP ? size : new_size - min(size, new_size);
    TRY(added ? may_grow(&area, added) : 0);
    if (added && !area.object && area.protection & PROT_WRITE && !affordable(added))
        return -ENOMEM;
    if (new_size < size)
        space_unmap(start + new_size, space_rounded(min(start + size, SPACE_END)));
    u64 end = size ? space_rounded(start + min(size, new_size)) : start;
    if (!must_move && (new_size <= size || grow_in_place(old, area, end, new_size)))
        return start;
    return flags ? move(area, end, new_size, flags & MREMAP_FIXED ? target : 0,
                        flags & MREMAP_DONTUNMAP)
                 : -ENOMEM;
}

SYSTEM_CALL(234, remap_file_pages, u64 address, u64 size, u64 protection, u64 page) {
    u64 start = align_down(address, PAGE_SIZE);
    const struct area *old = area_from(start);
    size = align_down(size, PAGE_SIZE);
    if (protection || !size || !within(start, size, 0, SPACE_END) || !old || !old->shared ||
        !within(page, size / PAGE_SIZE, 0, MAX_OBJECT_SIZE / PAGE_SIZE) ||
        !space_is_mapped(start, start + size))
        return -EINVAL;
    each_area_in(area, start, start + size) TRY(area->object == old->object ? 0 : -EINVAL);
    struct area area = part_of(*old, start);
    set_size(&area, size, false);
    area.offset = page * PAGE_SIZE;
    space_map(area);
    return 0;
}
