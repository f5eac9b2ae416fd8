#include "common/boot_info.h"

enum header_field { TOTAL_SIZE = 4, STRUCTURE = 8, STRINGS = 12 };
enum token { BEGIN_NODE = 1, PROPERTY = 3, END = 9 };

u64 big_endian(const u8 *bytes, u64 size) {
    u64 value = 0;
    while (size--)
        value = value << 8 | *bytes++;
    return value;
}

static u64 cell(u64 address) { return big_endian((const u8 *)address, 4); }

u64 tree_size(u64 tree) { return cell(tree + TOTAL_SIZE); }

struct property tree_find(u64 tree, const char *node, const char *name) {
    const char *strings = (const char *)(tree + cell(tree + STRINGS));
    bool in_node = false;
    /* A node's properties come before its children, so the last node begun is their owner. */
    for (u64 at = tree + cell(tree + STRUCTURE); cell(at) != END;) {
        u64 token = cell(at);
        at += 4;
        if (token == BEGIN_NODE) {
            in_node = starts_with((const char *)at, node);
            at += align_up(strlen((const char *)at) + 1, 4);
        } else if (token == PROPERTY) {
            const char *found = strings + cell(at + 4);
            if (in_node && starts_with(found, name) && starts_with(name, found))
                return (struct property){(const u8 *)at + 8, cell(at)};
            at += 8 + align_up(cell(at), 4);
        }
    }
    return (struct property){0};
}
