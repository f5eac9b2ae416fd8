/* Balanced (AVL) trees, whose nodes lie inside their members. Zeroed, a tree is empty and a node is
 * in none. Nodes with equal keys stay in the order in which they came. */
#pragma once

#include "common/base.h"

struct node {
    struct node *parent, *child[2];
    u64 key;
    long height; /* 0 while it is in no tree */
};

struct tree {
    struct node *root;
    u64 count;
    /* Optional: works out what a member keeps about its subtree, from what its children keep. */
    void (*summarise)(struct node *node);
};

void tree_insert(struct tree *tree, struct node *node, u64 key);
void tree_remove(struct tree *tree, struct node *node); /* if it is in it */

/* Each gives NULL if there is none. */
struct node *tree_from(const struct tree *tree, u64 key); /* the first with that key or a greater */
struct node *tree_at(const struct tree *tree, u64 key);   /* the first with that key */
struct node *tree_first(const struct tree *tree);
struct node *tree_last(const struct tree *tree);
struct node *tree_next(const struct node *node);
struct node *tree_previous(const struct node *node);
struct node *tree_next_equal(const struct node *node);

/* CONTAINER_OF() for a node that may be NULL. */
#define MEMBER_AT(found, type, field) ((type *)member_around(found, offsetof(type, field)))

static inline void *member_around(const struct node *node, u64 offset) {
    return node ? (void *)((u64)node - offset) : NULL;
}

/* The body of either loop may remove `member`, and no other. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a declaration takes none */
#define each_member_from(first, step, type, member, field)                                         \
    for (type *member = MEMBER_AT(first, type, field), *after_##member;                            \
         member && (after_##member = MEMBER_AT(step(&member->field), type, field), true);          \
         member = after_##member)
/* NOLINTEND(bugprone-macro-parentheses) */
#define each_member(type, member, tree, field)                                                     \
    each_member_from(tree_first(tree), tree_next, type, member, field)
#define each_member_at(type, member, tree, field, key)                                             \
    each_member_from(tree_at(tree, key), tree_next_equal, type, member, field)
