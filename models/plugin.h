// All that a C++ plug-in includes. It is built as a library of its own, which the simulator loads.
#pragma once

#include <functional>
#include <memory>

#include "models/mechanism.h"
#include "models/replacement.h"

namespace teesim {

struct Exports {
    std::multimap<std::string, u64 *> settings, counters;
    std::function<std::unique_ptr<ReplacementPolicy>(const ReplacementPolicy::Shape &)> policy;
    std::function<std::unique_ptr<Mechanism>()> mechanism;
};

inline Exports exports;

} // namespace teesim

extern "C" [[gnu::used, gnu::visibility("default")]] inline teesim::Exports *teesim_exports() {
    return &teesim::exports;
}

// Each of these stands at file scope.

// Declares the setting plugin.NAME, and a variable that has its value before any constructor runs.
// The harness reads the rest from the source, so give plain numbers.
#define SETTING(name, initial, least, most, help)                                                  \
    static teesim::u64 name;                                                                       \
    static const auto name##_setting = teesim::exports.settings.emplace("plugin." #name, &(name))

// A variable that appears among the result's counters. All harts and caches share it.
#define COUNTER(variable, name)                                                                    \
    static teesim::u64 variable;                                                                   \
    static const auto variable##_counter = teesim::exports.counters.emplace(name, &(variable))

// The class is built from a ReplacementPolicy::Shape.
#define REPLACEMENT_POLICY(Class)                                                                  \
    static const auto exported_policy =                                                            \
        teesim::exports.policy = [](const auto &shape) { return std::make_unique<Class>(shape); }

// The class is built from nothing, once for each hart.
#define MECHANISM(Class)                                                                           \
    static const auto exported_mechanism =                                                         \
        teesim::exports.mechanism = [] { return std::make_unique<Class>(); }
