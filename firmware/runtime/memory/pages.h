/* Sparse runs of pages: what lies behind a file, a shared mapping or an address space. */
#pragma once

#include "runtime/memory/heap.h"
#include "runtime/support/tree.h"

/* A tree, as high as its last page needs. An entry is 0, a table, or a frame with these flags. */
struct pages {
    u64 root;
    unsigned height;
    u64 resident; /* in bytes */
};

enum page_flag {
    /* The three lowest are an enum protection. */
    PAGE_PRESENT = 8,
    PAGE_OF_OBJECT = 16,  /* the frame is another tree's to free */
    PAGE_FORKED = 32,     /* other trees may hold the frame too, and the last one frees it */
    PAGE_CLEAN_COPY = 64, /* on the hosted port, of an object's page, and not yet written */
    PAGE_NOT_OWN = PAGE_OF_OBJECT | PAGE_FORKED | PAGE_CLEAN_COPY,
};

struct page {
    u64 *entry; /* never NULL; it holds 0 for a hole */
    u64 size;   /* of the page or the hole */
};

static inline u64 frame_of(struct page page) { return align_down(*page.entry, PAGE_SIZE); }

struct page pages_find(struct pages *pages, u64 offset);
/* Sets and gives the entry for a page of that size, and frees no frame. No other page may overlap
 * it, unless of the same size. */
u64 *pages_set(struct pages *pages, u64 offset, u64 size, u64 entry);
/* Moves `offset` to the next page below `end`, and gives whether there is one. */
bool pages_next(struct pages *pages, u64 *offset, u64 end, struct page *page);
/* Turns the megapage at `offset` into small pages. */
void pages_split(struct pages *pages, u64 offset);
void pages_drop(struct pages *pages, u64 start, u64 end);
void pages_free(struct pages *pages);

/* Counts one more user of the page's frame. */
void page_share(struct page page);
bool page_has_other_users(struct page page);

/* Bytes that can be mapped. Holes read as zero. */
struct object {
    u64 size;
    struct pages pages;
    u32 users;
    struct tree mappings; /* of areas, which are among the users */
    void (*destroy)(struct object *object);
};

#define MAX_OBJECT_SIZE (1UL << 39)

/* Both take NULL. */
struct object *object_hold(struct object *object);
void object_drop(struct object *object);

/* The address of a byte, filling a hole if need be. Gives 0 if there is no memory for that. */
u64 object_byte(struct object *object, u64 offset);
/* Both give how many bytes they copied. Writing extends the object. */
u64 object_read(struct object *object, u64 offset, void *buffer, u64 size);
u64 object_write(struct object *object, u64 offset, const void *buffer, u64 size);
/* Of the pages with those bytes, which have changed or may. */
void object_drop_clean_copies(struct object *object, u64 start, u64 end);
/* Both unmap the pages that they free, wherever those are mapped. */
void object_resize(struct object *object, u64 size);
void object_punch(struct object *object, u64 start, u64 end); /* those bytes read as zero again */
