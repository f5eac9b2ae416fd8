// The run's settings, as a struct that is generated from the harness's declarations:
//
//   settings.l1d.size        a number: bytes, or cycles for a time
//   settings.tlb.asids       a switch
//   settings.engine          a choice, such as EngineChoice::Fast
//   settings.mee.engine      a string, as each name of a model is
//
// One that the run ignores is 0, false or empty, and equals none of its choices. Like groups share
// a type, such as CacheSettings, and each group has its `name`.
#pragma once

#include <algorithm>
#include <array>
#include <istream>
#include <stdexcept>

#include "generated/machine_settings.h"

namespace teesim {

class Settings : public DeclaredSettings {
public:
    // One `key=value` a line, and a line for each item of a list. The harness has checked them.
    explicit Settings(std::istream &lines) {
        std::multimap<std::string, std::string> given;
        for (std::string key, value; std::getline(lines, key, '=') && std::getline(lines, value);) {
            if (key.starts_with("plugin."))
                parse(value, plugin_settings[key]);
            else if (key.starts_with("library."))
                libraries[key.substr(key.find('.') + 1)] = value;
            else
                given.emplace(key, value);
        }
        for_each_field([&](const char *key, auto &field, auto... choices) {
            for (auto [line, end] = given.equal_range(key); line != end; ++line)
                parse(line->second, field, choices...);
        });
    }

    // Users' plug-ins are built after the simulator, so these two go by name.
    std::map<std::string, u64> plugin_settings;   // under plugin.NAME
    std::map<std::string, std::string> libraries; // paths, under the setting that chose each

private:
    static void parse(const std::string &text, std::string &field) { field = text; }
    static void parse(const std::string &text, u64 &field) { field = std::stoull(text); }
    static void parse(const std::string &text, bool &field) { field = text != "0"; }
    template <class Item> static void parse(const std::string &text, std::vector<Item> &field) {
        parse(text, field.emplace_back());
    }
    template <class Choice, class... Words>
    static void parse(const std::string &text, Choice &field, const char *first, Words... others) {
        const std::array words{first, others...};
        const auto *found = std::find(words.begin(), words.end(), text);
        if (found == words.end())
            throw std::runtime_error("the simulator has no choice called " + text);
        field = static_cast<Choice>(1 + found - words.begin());
    }
};

} // namespace teesim
