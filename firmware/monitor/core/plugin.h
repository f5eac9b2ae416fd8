/* What a policy or a design needs to have settings and counters of its own. */
#pragma once

#include "monitor/core/design.h"
#include "monitor/core/support/log.h"

/* A plug-in runs on several harts at once, so each addition to one of its counters is atomic. */
union shared_counter {
    struct counter counter;
    _Atomic u64 value;
};
#undef COUNTER
#define COUNTER(variable, name)                                                                    \
    static union shared_counter variable __attribute__((section(".counters"), used)) = {{0, name}}

struct plugin_setting {
    u64 *value;
    const char *key;
};

/* At file scope. Declares the setting plugin.NAME, and `static u64 NAME`, which has its value
 * before any init() runs. The harness reads the rest from the source, so give plain numbers. */
#define SETTING(name, initial, least, most, help)                                                  \
    static u64 name;                                                                               \
    static const struct plugin_setting name##_setting                                              \
        __attribute__((section(".settings"), used)) = {&(name), "plugin." #name}
