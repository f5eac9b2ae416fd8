/* Doubly linked lists, whose links lie inside their members. Zeroed, a list is empty. */
#pragma once

#include "common/base.h"

struct link {
    struct link *next, *previous;
};

struct list {
    struct link *first, *last;
};

static inline void list_append(struct list *list, struct link *link) {
    *link = (struct link){NULL, list->last};
    *(list->last ? &list->last->next : &list->first) = link;
    list->last = link;
}

static inline void list_remove(struct list *list, struct link *link) {
    *(link->previous ? &link->previous->next : &list->first) = link->next;
    *(link->next ? &link->next->previous : &list->last) = link->previous;
}

/* CONTAINER_OF() for a link that may be NULL. */
#define LINKED_AT(link, type, field) ((type *)linked_around(link, offsetof(type, field)))

static inline void *linked_around(const struct link *link, u64 offset) {
    return link ? (u8 *)link - offset : NULL;
}

/* The body may remove `member`, and no other. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a declaration takes none */
#define each_linked(type, member, list, field)                                                     \
    for (type *member = LINKED_AT((list)->first, type, field), *after_##member;                    \
         member && (after_##member = LINKED_AT(member->field.next, type, field), true);            \
         member = after_##member)
/* NOLINTEND(bugprone-macro-parentheses) */
