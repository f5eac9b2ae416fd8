// Finds the shortest paths in a random graph, by Dijkstra's algorithm with a binary heap.
#include "unseen.h"

enum { EDGES = 4 };
static volatile unsigned vertices = 701; // so that a remainder takes a divide

struct step {
    uint32_t length, to;
};

static void push(struct step *heap, size_t *count, struct step added) {
    size_t at = ++*count;
    for (; at > 1 && heap[at / 2].length > added.length; at /= 2)
        heap[at] = heap[at / 2];
    heap[at] = added;
}

static struct step pop(struct step *heap, size_t *count) {
    struct step least = heap[1], last = heap[(*count)--];
    size_t at = 1;
    for (size_t below = 2; below <= *count; at = below, below *= 2) {
        below += below < *count && heap[below + 1].length < heap[below].length;
        if (last.length <= heap[below].length)
            break;
        heap[at] = heap[below];
    }
    heap[at] = last;
    return least;
}

static uint64_t work(void) {
    size_t all = (size_t)vertices * EDGES, count = 0, reached = 0;
    struct step *edges = map_zeroes(all * sizeof *edges), *heap = map_zeroes(all * sizeof *heap);
    uint32_t *distances = map_zeroes(vertices * sizeof *distances), farthest = 0;
    for (size_t at = 0; at < all; at++) // each vertex's first edge leads round a ring
        edges[at] =
            (struct step){1 + (next_random(&seed) & 63),
                          (at % EDGES ? next_random(&seed) >> 16 : at / EDGES + 1) % vertices};
    for (push(heap, &count, (struct step){1, 0}); count;) {
        struct step next = pop(heap, &count);
        if (distances[next.to])
            continue;
        require(next.length >= farthest, "the heap is out of order");
        farthest = distances[next.to] = next.length;
        reached++;
        for (unsigned index = 0; index < EDGES; index++) {
            struct step edge = edges[next.to * EDGES + index];
            if (!distances[edge.to])
                push(heap, &count, (struct step){next.length + edge.length, edge.to});
        }
    }
    require(reached == vertices, "a vertex was not reached");
    return farthest;
}
