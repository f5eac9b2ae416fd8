#include "common/settings.h"

struct settings settings;

static const u8 *original;

void settings_load(u64 blob) {
    original = tree_find(blob, "struct", "settings").bytes;
    memcpy(&settings, original, sizeof settings);
}

struct property setting_text(struct setting_text text) {
    return (struct property){original + text.offset, text.size};
}
