/* The device tree, and the boot blob that it names as the initrd.
 *
 * The blob begins as a device tree of its own. Its /struct node has the bytes of settings.h's
 * struct. /settings has the same by name, and the plug-ins' settings, each as a number or a word.
 * The `table` of its /programs node has four numbers for each program: the offset in the blob and
 * the size of a runtime, then of that runtime's input. If any program has a client on the host,
 * `clients` has the same for each program's client, or zeros. */
#pragma once

#include "common/base.h"

struct property {
    const u8 *bytes; /* NULL if there is none */
    u64 size;
};

/* The first such property of a node whose name starts with `node`. */
struct property tree_find(u64 tree, const char *node, const char *name);
u64 tree_size(u64 tree);
u64 big_endian(const u8 *bytes, u64 size);

/* A property of one or two cells, or 0. */
static inline u64 tree_number(u64 tree, const char *node, const char *name) {
    struct property found = tree_find(tree, node, name);
    return big_endian(found.bytes, min(found.size, 8));
}

static inline bool property_is(struct property found, const char *text) {
    return found.size == strlen(text) + 1 && starts_with((const char *)found.bytes, text);
}

static inline u64 blob_of(u64 tree) { return tree_number(tree, "chosen", "linux,initrd-start"); }
