// Fills a table with open addressing, and looks up keys that it has and keys that it lacks.
#include "unseen.h"

enum { SLOTS = 32768, KEYS = 200 };

static uint64_t *slot_of(uint64_t *table, uint64_t key) {
    uint64_t hash = 0xcbf29ce484222325;
    for (unsigned shift = 0; shift < 32; shift += 8)
        hash = (hash ^ (key >> shift & 0xff)) * 0x100000001b3;
    while (table[hash % SLOTS] && table[hash % SLOTS] != key)
        hash++;
    return &table[hash % SLOTS];
}

static uint64_t work(void) {
    uint64_t *table = map_zeroes(SLOTS * sizeof *table), found = 0;
    for (uint64_t key = 1; key <= KEYS; key++)
        *slot_of(table, 3 * key) = 3 * key;
    for (uint64_t key = 1; key <= 3 * KEYS; key++)
        found += *slot_of(table, key) == key;
    require(found == KEYS, "the table has lost or made up a key");
    return found;
}
