/* Circular lists, whose links lie inside their members. */
#pragma once

#include "common/base.h"

struct link {
    struct link *previous, *next;
};

#define member_of(link, type, field) ((type *)((u8 *)(link) - offsetof(type, field)))

static inline void list_init(struct link *list) { *list = (struct link){list, list}; }
static inline bool list_is_empty(const struct link *list) { return list->next == list; }

static inline void list_append(struct link *list, struct link *link) {
    *link = (struct link){list->previous, list};
    link->previous->next = list->previous = link;
}

/* A link that list_init() or this left alone may be removed again. */
static inline void list_remove(struct link *link) {
    link->previous->next = link->next;
    link->next->previous = link->previous;
    list_init(link);
}
