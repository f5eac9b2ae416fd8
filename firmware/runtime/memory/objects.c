/* The bytes of files and of shared memory. */
#include "runtime/memory/address_space.h"
#include "runtime/ports/views.h"

struct object *object_hold(struct object *object) {
    if (object)
        object->users++;
    return object;
}

void object_drop(struct object *object) {
    if (object && --object->users == 0) {
        pages_free(&object->pages);
        object->destroy(object);
    }
}

u64 object_byte(struct object *object, u64 offset) {
    struct page page = pages_find(&object->pages, offset);
    if (*page.entry)
        return frame_of(page) + offset % page.size;
    u64 frame = (u64)try_allocate(PAGE_SIZE);
    if (!frame)
        return 0;
    zero_pages(frame, PAGE_SIZE);
    pages_set(&object->pages, align_down(offset, PAGE_SIZE), PAGE_SIZE, frame | PAGE_PRESENT);
    return frame + offset % PAGE_SIZE;
}

u64 object_read(struct object *object, u64 offset, void *buffer, u64 size) {
    size = min(size, object->size - min(offset, object->size));
    for (u64 done = 0, piece; done < size; done += piece, offset += piece) {
        piece = in_one_page(offset, size - done);
        struct page page = pages_find(&object->pages, offset);
        if (*page.entry)
            memcpy((u8 *)buffer + done, (const void *)(frame_of(page) + offset % page.size), piece);
        else
            memset((u8 *)buffer + done, 0, piece);
    }
    return size;
}

u64 object_write(struct object *object, u64 offset, const void *buffer, u64 size) {
    u64 done = 0;
    for (u64 piece; done < size; done += piece) {
        u64 place = object_byte(object, offset);
        if (!place)
            break;
        piece = in_one_page(offset, size - done);
        memcpy((void *)place, (const u8 *)buffer + done, piece);
        offset += piece;
        object->size = max(object->size, offset);
    }
    if (HOSTED)
        object_drop_clean_copies(object, offset - done, offset);
    return done;
}

static void clear_in_page(struct object *object, u64 start, u64 end) {
    struct page page = pages_find(&object->pages, start);
    if (*page.entry && start < end)
        memset((void *)(frame_of(page) + start % page.size), 0, end - start);
}

static void split_at(struct object *object, u64 offset) {
    struct page page = pages_find(&object->pages, offset);
    if (*page.entry && offset % page.size)
        pages_split(&object->pages, offset);
}

/* As under Linux, a private mapping loses its own copies to truncation, but not to a hole. */
static void unmap_part(const struct area *area, u64 start, u64 end, bool copies_too) {
    start = max(start, area->offset) - area->offset + area->start;
    end = min(max(end, area->offset) - area->offset + area->start, area->end);
    if (start >= end)
        return;
    if (copies_too || area->shared)
        return unmap_pages(area->space, start, end);
    for (struct page page; pages_next(&area->space->pages, &start, end, &page); start += PAGE_SIZE)
        if (*page.entry & (PAGE_OF_OBJECT | (HOSTED ? PAGE_CLEAN_COPY : 0)))
            unmap_pages(area->space, start, start + PAGE_SIZE);
}

#if HOSTED
void object_drop_clean_copies(struct object *object, u64 start, u64 end) {
    each_member(struct area, area, &object->mappings, in_object) {
        if (!area->shared)
            unmap_part(area, align_down(start, PAGE_SIZE), align_up(end, PAGE_SIZE), false);
    }
}
#endif

static void clear(struct object *object, u64 start, u64 end, bool copies_too) {
    u64 first = align_up(start, PAGE_SIZE), last = align_down(end, PAGE_SIZE);
    clear_in_page(object, start, min(first, end));
    clear_in_page(object, max(first, last), end);
    if (HOSTED)
        object_drop_clean_copies(object, start, end);
    if (first >= last)
        return;
    each_member(struct area, area, &object->mappings, in_object)
        unmap_part(area, first, last, copies_too);
    split_at(object, first);
    split_at(object, last);
    pages_drop(&object->pages, first, last);
}

void object_punch(struct object *object, u64 start, u64 end) {
    clear(object, start, min(end, MAX_OBJECT_SIZE), false);
}

/* What is cut off must read as zero if the object grows again. */
void object_resize(struct object *object, u64 size) {
    if (size <= object->size)
        clear(object, size, MAX_OBJECT_SIZE, true);
    object->size = size;
}
