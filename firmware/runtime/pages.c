#include "runtime/pages.h"

#include "runtime/views.h"

#define ENTRIES (1U << LEVEL_BITS)

static u64 span_at(unsigned height) { return PAGE_SIZE << LEVEL_BITS * height; }
static bool is_table(u64 entry) { return entry && !(entry & PAGE_PRESENT); }

static u64 *entry_in(u64 table, u64 offset, unsigned height) {
    return (u64 *)table + (offset >> (12 + LEVEL_BITS * height)) % ENTRIES;
}

struct page pages_find(struct pages *pages, u64 offset) {
    static u64 nothing;
    unsigned height = pages->height;
    if (offset >= span_at(height))
        return (struct page){&nothing, 1UL << 63};
    u64 *entry = &pages->root;
    while (height > 0 && is_table(*entry))
        entry = entry_in(*entry, offset, --height);
    return (struct page){entry, span_at(height)};
}

/* A count for each 4 KiB of the frame, of its holders beyond the first. */
static u8 *other_holders(u64 frame) {
    static struct object counts;
    u64 count = object_byte(&counts, (frame - HEAP_WINDOW) / PAGE_SIZE);
    if (!count)
        out_of_memory();
    return (u8 *)count;
}

void page_share(struct page page) {
    u8 *counts = other_holders(frame_of(page));
    for (u64 index = 0; index < page.size / PAGE_SIZE; index++)
        counts[index]++;
    *page.entry |= PAGE_FORKED;
}

bool page_has_other_holders(struct page page) {
    const u8 *counts = *page.entry & PAGE_FORKED ? other_holders(frame_of(page)) : NULL;
    for (u64 index = 0; counts && index < page.size / PAGE_SIZE; index++)
        if (counts[index])
            return true;
    return false;
}

static void free_frame(struct page page) {
    if (!page_has_other_holders(page))
        return release((void *)frame_of(page), page.size);
    u8 *counts = other_holders(frame_of(page));
    for (u64 index = 0; index < page.size / PAGE_SIZE; index++) {
        if (counts[index])
            counts[index]--;
        else
            release((void *)(frame_of(page) + index * PAGE_SIZE), PAGE_SIZE);
    }
}

static void free_entry(u64 *entry, unsigned height) {
    if (height > 0 && is_table(*entry)) {
        for (u64 *below = (u64 *)*entry; below < (u64 *)*entry + ENTRIES; below++)
            if (*below)
                free_entry(below, height - 1);
        release((void *)*entry, PAGE_SIZE);
    } else if (*entry && !(*entry & PAGE_BORROWED)) {
        free_frame((struct page){entry, span_at(height)});
    } else if (HOSTED && *entry) {
        views_recall(align_down(*entry, PAGE_SIZE), span_at(height));
    }
    *entry = 0;
}

u64 *pages_make(struct pages *pages, u64 offset, u64 size) {
    for (; offset + size > span_at(pages->height); pages->height++) {
        if (pages->root) {
            u64 *table = allocate(PAGE_SIZE);
            table[0] = pages->root;
            pages->root = (u64)table;
        }
    }
    u64 *entry = &pages->root;
    unsigned height = pages->height;
    while (height > 0 && span_at(height) > size) {
        if (!*entry)
            *entry = (u64)allocate(PAGE_SIZE);
        entry = entry_in(*entry, offset, --height);
    }
    if (is_table(*entry))
        free_entry(entry, height);
    return entry;
}

bool pages_next(struct pages *pages, u64 *offset, u64 end, struct page *page) {
    for (; *offset < end; *offset = align_down(*offset, page->size) + page->size) {
        *page = pages_find(pages, *offset);
        if (*page->entry)
            return true;
    }
    return false;
}

void pages_split(struct pages *pages, u64 offset) {
    u64 *entry = pages_find(pages, offset).entry, *table = allocate(PAGE_SIZE);
    for (unsigned index = 0; index < ENTRIES; index++)
        table[index] = *entry + index * PAGE_SIZE;
    *entry = (u64)table;
}

void pages_drop(struct pages *pages, u64 start, u64 end) {
    for (struct page page; pages_next(pages, &start, end, &page); start += page.size)
        free_entry(page.entry, page.size == MEGAPAGE_SIZE);
}

void pages_free(struct pages *pages) {
    free_entry(&pages->root, pages->height);
    pages->height = 0;
}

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
    *pages_make(&object->pages, align_down(offset, PAGE_SIZE), PAGE_SIZE) = frame | PAGE_PRESENT;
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
    return done;
}

/* What is cut off must read as zero if the object grows again. Frames stay while they are mapped.
 */
void object_resize(struct object *object, u64 size) {
    if (!object->mappings)
        pages_drop(&object->pages, align_up(size, PAGE_SIZE), MAX_OBJECT_SIZE);
    u64 offset = size;
    for (struct page page; pages_next(&object->pages, &offset, object->size, &page);) {
        u64 rest = in_one_page(offset, PAGE_SIZE);
        memset((void *)(frame_of(page) + offset % page.size), 0, rest);
        offset += rest;
    }
    object->size = size;
}
