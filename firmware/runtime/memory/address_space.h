/* A process's address space: its areas, and the pages behind them.
 *
 * Pages of 4 KiB come on demand. With runtime.pages=2MiB, every aligned 2 MiB of a new accessible
 * anonymous area gets a megapage at once. Ranges are [start, end), in whole pages. Functions that
 * take no space work on the current thread's. */
#pragma once

#include "common/layout.h"
#include "runtime/calls/linux.h"
#include "runtime/memory/pages.h"

struct area {
    u64 start, end, protection;
    u64 asked_end;         /* 0 unless `end` was rounded up to whole megapages */
    struct object *object; /* NULL for private, zeroed memory */
    u64 offset;            /* of `start` in the object */
    bool shared;           /* writes reach the object */
    bool never_writable, grows_down, locked;
    bool left_at_fork, wiped_at_fork;
    u16 policy; /* from mbind() */

    struct space *space;
    struct node node, in_object;
    u64 lowest, highest, widest_gap; /* of its subtree */
};

struct space {
    u64 id; /* of its page tables, or 0 while it has none; see tables.c */
    u64 serial, users, most_users;
    u64 reclaimed_to;
    u64 holds, last_entered; /* one that is held keeps its tables */
    struct tree areas;       /* by their ends; they are apart from one another */
    struct pages pages;      /* an entry's protection is what the page tables allow */
    u64 size, data_size, locked_size;
    u64 most_resident; /* when pages were last unmapped */
    bool locks_new_areas, fills_new_areas;
    u32 barriers; /* the kinds of membarrier() that it has registered for */
    struct move {
        u64 from, to, size;
    } unfinished_move;

    /* A copy inherits all from here on. */
    u64 heap_start, heap_break;
    u64 mappings_end; /* which leaves the stack room to grow */
    u64 stack_start, auxiliary, arguments, environment, strings_end;
};

/* spaces.c */
struct space *space_new(void);
struct space *space_copy(void); /* it shares private pages until they are written */
void space_drop(struct space *space);
/* The current thread works in another's for a while. The first gives its own. */
struct space *space_visit(struct space *space);
void space_return(struct space *own);
/* copy_in() and copy_out(), for any space. */
long space_read(struct space *space, void *bytes, u64 address, u64 size);
long space_write(struct space *space, u64 address, const void *bytes, u64 size);

/* tables.c */
void provide_tables(struct space *space);
void free_tables(struct space *space);
void space_enter(struct space *space); /* on this hart */
void reclaim_tables(void);             /* frees at least one, or else ends the enclave */

/* areas.c */
void area_add(struct space *space, struct area area); /* where nothing is */
void area_remove(struct area *area);                  /* but not its pages */
/* The first area that ends above `address`, or NULL. */
struct area *area_from(u64 address);
struct area *area_at(u64 address); /* or NULL; a stack grows to take it in */
static inline struct area *area_after(const struct area *area) {
    return MEMBER_AT(tree_next(&area->node), struct area, node);
}
/* NOLINTBEGIN(bugprone-macro-parentheses): a declaration takes none */
#define each_area_in(each, from, to)                                                               \
    for (struct area *each = area_from(from); each && each->start < (to); each = area_after(each))
/* NOLINTEND(bugprone-macro-parentheses) */

/* Replaces whatever was there. */
void space_map(struct area area);
void space_unmap(u64 start, u64 end);
/* Has `change` alter the protection or the flags of what is mapped in the range. */
void space_change(u64 start, u64 end, void (*change)(struct area *area, u64 how), u64 how);
void space_protect(u64 start, u64 end, u64 protection);
bool space_is_mapped(u64 start, u64 end);
bool space_is_free(u64 start, u64 end);
/* The highest free range below the stack that starts `phase` past an aligned address, or 0. */
u64 space_find(u64 size, u64 alignment, u64 phase);
/* Where a range ends, once it takes in any rounding that follows it. */
u64 space_rounded(u64 end);
static inline bool is_data(const struct area *area) {
    return area->protection & PROT_WRITE && !area->shared && !area->grows_down;
}

/* paging.c */
/* Gives a new anonymous area its megapages. Fails, leaving it unmapped, if memory runs out. */
bool space_map_anonymous(struct area area);
/* Makes a page present for an access. Gives the signal, if any, that the access deserves. */
enum signal space_fault(u64 address, u64 protection);
void split_megapage(struct space *space, u64 address); /* if one lies across it */
void share_pages(const struct area *area, struct space *copy);
void leave_tables(struct space *space, u64 start, u64 end); /* but not its tree */
void unmap_pages(struct space *space, u64 start, u64 end);
void protect_pages(const struct area *area);
/* To an area that has no pages yet. No byte is copied. */
void move_pages(struct move move);
void finish_move(void);

/* access.c */
/* Makes the bytes present if the program may use them so, and otherwise fails. */
bool space_touch(u64 address, u64 size, u64 protection);
/* Whether the runtime may be about to use part of the range, on the strength of space_touch(). */
bool was_just_touched(u64 start, u64 end);

/* To and from the program. Each gives -EFAULT for a bad address, and otherwise 0. */
long copy_out(u64 address, const void *bytes, u64 size);
long copy_in(void *bytes, u64 address, u64 size);
long copy_out_if_asked(u64 address, const void *bytes, u64 size); /* the address may be 0 */
/* Of a struct that has grown with Linux's versions: what is missing is zero, and so must be what is
 * unknown, or it gives -E2BIG. */
long copy_in_versioned(void *bytes, u64 known_size, u64 address, u64 size);
/* The length of the program's string, -EFAULT, or -ENAMETOOLONG if it is `most` or more. */
long string_length(u64 address, u64 most);
