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

// These run as the library loads, where nothing could catch an exception.
inline bool export_number(decltype(Exports::settings) &table, const char *name,
                          u64 &number) noexcept {
    table.emplace(name, &number);
    return true;
}

template <typename Class> bool export_maker(auto &maker) noexcept {
    maker = [](const auto &...shape) { return std::make_unique<Class>(shape...); };
    return true;
}

} // namespace teesim

extern "C" [[gnu::used, gnu::visibility("default")]] inline teesim::Exports *teesim_exports() {
    return &teesim::exports;
}

// Each of these stands at file scope.

// Declares the setting plugin.NAME, and a variable that has its value before any constructor runs.
// The harness reads the rest from the source, so give plain numbers.
#define SETTING(name, initial, least, most, help)                                                  \
    static teesim::u64 name;                                                                       \
    static const bool name##_setting =                                                             \
        teesim::export_number(teesim::exports.settings, "plugin." #name, name)

// A variable that appears among the result's counters. All harts and caches share it.
#define COUNTER(variable, name)                                                                    \
    static teesim::u64 variable;                                                                   \
    static const bool variable##_counter =                                                         \
        teesim::export_number(teesim::exports.counters, name, variable)

// The class is built from a ReplacementPolicy::Shape.
#define REPLACEMENT_POLICY(Class)                                                                  \
    static const bool exported_policy = teesim::export_maker<Class>(teesim::exports.policy)

// The class is built from nothing, once for each hart.
#define MECHANISM(Class)                                                                           \
    static const bool exported_mechanism = teesim::export_maker<Class>(teesim::exports.mechanism)
