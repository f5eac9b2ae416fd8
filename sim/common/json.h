// Writes reports.
#pragma once

#include "sim/common/totals.h"

namespace teesim {

// Every name and word is our own, so none needs escaping.
using Json = std::string;
using Members = std::map<std::string, Json>;

inline Json json(u64 number) { return std::to_string(number); }
inline Json word(const std::string &text) { return '"' + text + '"'; }

template <typename Items, typename Write> Json separated(const Items &items, Write write) {
    Json text;
    for (const auto &item : items)
        text += (text.empty() ? "" : ",") + write(item);
    return text;
}

template <typename Items, typename Write> Json array(const Items &items, Write write) {
    return "[" + separated(items, write) + "]";
}

inline Json row(std::initializer_list<u64> numbers) { return array(numbers, json); }

inline Json object(const Members &members) {
    const auto write = [](const auto &member) { return word(member.first) + ":" + member.second; };
    return "{" + separated(members, write) + "}";
}

inline Json counters(const Counters &values) {
    Members members;
    for (const auto &[name, value] : values)
        members[name] = json(value);
    return object(members);
}

inline Json totals(const Totals &totals) {
    return object({{"cycles", json(totals.cycles)},
                   {"instructions", json(totals.instructions)},
                   {"late_setup", json(totals.late_setup)},
                   {"breakdown", counters(totals.breakdown)},
                   {"owners", counters(totals.owners)},
                   {"counters", counters(totals.counters)}});
}

} // namespace teesim
