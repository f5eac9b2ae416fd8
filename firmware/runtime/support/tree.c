#include "runtime/support/tree.h"

enum side { LEFT, RIGHT };

static long height_of(const struct node *node) { return node ? node->height : 0; }

static long lean_of(const struct node *node) {
    return height_of(node->child[RIGHT]) - height_of(node->child[LEFT]);
}

static void update(const struct tree *tree, struct node *node) {
    node->height = 1 + max(height_of(node->child[LEFT]), height_of(node->child[RIGHT]));
    if (tree->summarise)
        tree->summarise(node);
}

static void adopt(struct node *parent, enum side side, struct node *child) {
    parent->child[side] = child;
    if (child)
        child->parent = parent;
}

static void replace(struct tree *tree, const struct node *old, struct node *new) {
    struct node *parent = old->parent;
    *(parent ? &parent->child[parent->child[RIGHT] == old] : &tree->root) = new;
    if (new)
        new->parent = parent;
}

/* Puts the child on that side in the node's place, and gives it. */
static struct node *rotate(struct tree *tree, struct node *node, enum side side) {
    struct node *child = node->child[side];
    replace(tree, node, child);
    adopt(node, side, child->child[!side]);
    adopt(child, !side, node);
    update(tree, node);
    update(tree, child);
    return child;
}

static void rebalance(struct tree *tree, struct node *node) {
    for (; node; node = node->parent) {
        long lean = lean_of(node), before = node->height;
        if (lean < -1 || lean > 1) {
            enum side side = lean > 0;
            if (lean * lean_of(node->child[side]) < 0)
                rotate(tree, node->child[side], !side);
            node = rotate(tree, node, side);
        } else {
            update(tree, node);
        }
        if (node->height == before && !tree->summarise)
            return;
    }
}

void tree_insert(struct tree *tree, struct node *node, u64 key) {
    struct node *parent = NULL, **link = &tree->root;
    for (; *link; link = &parent->child[key >= parent->key])
        parent = *link;
    *node = (struct node){.parent = parent, .key = key};
    *link = node;
    tree->count++;
    update(tree, node);
    rebalance(tree, parent);
}

static struct node *outermost(struct node *node, enum side side) {
    while (node && node->child[side])
        node = node->child[side];
    return node;
}

void tree_remove(struct tree *tree, struct node *node) {
    if (!node->height)
        return;
    struct node *lowest = node->parent, *successor = node->child[LEFT] ?: node->child[RIGHT];
    if (node->child[LEFT] && node->child[RIGHT]) {
        successor = outermost(node->child[RIGHT], LEFT);
        lowest = successor->parent == node ? successor : successor->parent;
        replace(tree, successor, successor->child[RIGHT]);
        adopt(successor, LEFT, node->child[LEFT]);
        adopt(successor, RIGHT, node->child[RIGHT]);
        successor->height = node->height;
    }
    replace(tree, node, successor);
    node->height = 0;
    tree->count--;
    rebalance(tree, lowest);
}

struct node *tree_from(const struct tree *tree, u64 key) {
    struct node *found = NULL;
    for (struct node *node = tree->root; node; node = node->child[node->key < key])
        if (node->key >= key)
            found = node;
    return found;
}

static struct node *if_at(struct node *node, u64 key) {
    return node && node->key == key ? node : NULL;
}

static struct node *beside(const struct node *node, enum side side) {
    if (node->child[side])
        return outermost(node->child[side], !side);
    while (node->parent && node->parent->child[side] == node)
        node = node->parent;
    return node->parent;
}

struct node *tree_at(const struct tree *tree, u64 key) { return if_at(tree_from(tree, key), key); }
struct node *tree_first(const struct tree *tree) { return outermost(tree->root, LEFT); }
struct node *tree_last(const struct tree *tree) { return outermost(tree->root, RIGHT); }
struct node *tree_next(const struct node *node) { return beside(node, RIGHT); }
struct node *tree_previous(const struct node *node) { return beside(node, LEFT); }
struct node *tree_next_equal(const struct node *node) { return if_at(tree_next(node), node->key); }
