// Builds a treap by recursion, and searches it.
#include "unseen.h"

enum { NODES = 220 };

struct node {
    struct node *child[2];
    uint32_t key, priority;
    char record[296];
};

static struct node *insert(struct node *root, struct node *added) {
    if (!root)
        return added;
    int side = added->key > root->key;
    struct node *below = root->child[side] = insert(root->child[side], added);
    if (below->priority <= root->priority)
        return root;
    root->child[side] = below->child[!side];
    below->child[!side] = root;
    return below;
}

static uint64_t work(void) {
    struct node *nodes = map_zeroes(NODES * sizeof *nodes), *root = NULL;
    for (unsigned index = 0; index < NODES; index++) {
        nodes[index].key = index * 2654435761U;
        nodes[index].priority = next_random(&seed);
        root = insert(root, &nodes[index]);
    }
    uint64_t steps = 0;
    for (unsigned search = 0; search < NODES; search++) {
        const struct node *wanted = &nodes[random_below(NODES)], *at = root;
        for (; at && at != wanted; steps++)
            at = at->child[wanted->key > at->key];
        require(at == wanted, "the tree has lost a node");
    }
    return steps;
}
