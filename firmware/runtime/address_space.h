/* A process's address space: its areas, and the pages behind them.
 *
 * Pages of 4 KiB come on demand. With runtime.pages=2MiB, every aligned 2 MiB of a new accessible
 * anonymous area gets a megapage at once. Ranges are [start, end), in whole pages. Functions that
 * take no space work on the current thread's. */
#pragma once

#include "common/layout.h"
#include "runtime/linux.h"
#include "runtime/pages.h"

#define STACK_SIZE 0x800000UL
/* Mappings lie below. The gap under the stack turns an overflow into a fault. */
#define MAPPINGS_END (SPACE_END - 2 * STACK_SIZE)

struct area {
    u64 start, end, protection;
    u64 asked_end;         /* 0 unless `end` was rounded up to whole megapages */
    struct object *object; /* NULL for private, zeroed memory */
    u64 offset;            /* of `start` in the object */
    bool shared;           /* writes reach the object */
    bool never_writable;
    struct area *next;
};

struct space {
    u64 id, users;
    struct area *areas; /* sorted, and apart from one another */
    struct pages pages; /* all that the page tables hold */
    u64 heap_start, heap_break;
};

/* Both give NULL if there is no room. A copy shares private pages until they are written. */
struct space *space_new(void);
struct space *space_copy(void);
void space_drop(struct space *space);

/* areas.c */
/* The first area that ends above `address`, or NULL. */
struct area *area_from(u64 address);
static inline struct area *area_after(const struct area *area) { return area->next; }
/* Replaces whatever was there. */
void space_map(struct area area);
void space_unmap(u64 start, u64 end);
/* These two give 0 or a negated errno. */
long space_protect(u64 start, u64 end, u64 protection);
long space_discard(u64 start, u64 end); /* its private pages are as new again */
bool space_is_mapped(u64 start, u64 end);
bool space_is_free(u64 start, u64 end);
/* The highest free range below the stack, or 0. */
u64 space_find(u64 size, u64 alignment);
/* Where a range ends, once it takes in any rounding that follows it. */
u64 space_rounded(u64 end);

/* paging.c */
/* Maps an anonymous area, with its megapages. Fails, leaving it unmapped, if memory runs out. */
bool space_map_anonymous(struct area area);
/* Makes a page present for an access. Gives the signal, if any, that the access deserves. */
enum signal space_fault(u64 address, u64 protection);
void split_megapage(u64 address); /* if one lies across it */
void share_pages(struct space *copy);
void unmap_pages(u64 start, u64 end);
void protect_pages(const struct area *area);

/* Makes the bytes present if the program may use them so, and otherwise fails. */
bool space_touch(u64 address, u64 size, u64 protection);

/* To and from the program. Each gives -EFAULT for a bad address, and otherwise 0. */
long copy_out(u64 address, const void *bytes, u64 size);
long copy_in(void *bytes, u64 address, u64 size);
long copy_out_if_asked(u64 address, const void *bytes, u64 size); /* the address may be 0 */
/* The length of the program's string, -EFAULT, or -ENAMETOOLONG if it is `most` or more. */
long string_length(u64 address, u64 most);
