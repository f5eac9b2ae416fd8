#include "runtime/memory/pages.h"

#include "runtime/ports/views.h"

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

/* A count for each 4 KiB of the frame, of its users beyond the first. */
static u32 *other_users(u64 frame) {
    static struct object counts;
    u64 count = object_byte(&counts, (frame - HEAP_WINDOW) / PAGE_SIZE * sizeof(u32));
    if (!count)
        out_of_memory();
    return (u32 *)count;
}

void page_share(struct page page) {
    u32 *counts = other_users(frame_of(page));
    for (u64 index = 0; index < page.size / PAGE_SIZE; index++)
        counts[index]++;
    *page.entry |= PAGE_FORKED;
}

bool page_has_other_users(struct page page) {
    const u32 *counts = *page.entry & PAGE_FORKED ? other_users(frame_of(page)) : NULL;
    for (u64 index = 0; counts && index < page.size / PAGE_SIZE; index++)
        if (counts[index])
            return true;
    return false;
}

static void free_frame(struct page page) {
    if (!page_has_other_users(page))
        return release((void *)frame_of(page), page.size);
    u32 *counts = other_users(frame_of(page));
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
    } else if (*entry && !(*entry & PAGE_OF_OBJECT)) {
        free_frame((struct page){entry, span_at(height)});
    } else if (HOSTED && *entry) {
        views_to_window(align_down(*entry, PAGE_SIZE), span_at(height));
    }
    *entry = 0;
}

u64 *pages_set(struct pages *pages, u64 offset, u64 size, u64 value) {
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
    pages->resident += (value ? size : 0) - (*entry ? size : 0);
    *entry = value;
    return entry;
}

bool pages_next(struct pages *pages, u64 *offset, u64 end, struct page *page) {
    while (*offset < min(end, span_at(pages->height))) {
        *page = pages_find(pages, *offset);
        if (*page->entry)
            return true;
        *offset = align_down(*offset, page->size) + page->size;
        if (!pages->root)
            break;
        /* The holes that follow in the same table need no walk. */
        for (u64 at = (u64)page->entry + 8; at % PAGE_SIZE && *offset < end && !*(u64 *)at; at += 8)
            *offset += page->size;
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
    for (struct page page; pages_next(pages, &start, end, &page); start += page.size) {
        free_entry(page.entry, page.size == MEGAPAGE_SIZE);
        pages->resident -= page.size;
    }
}

void pages_free(struct pages *pages) {
    free_entry(&pages->root, pages->height);
    *pages = (struct pages){0};
}
