// Resolved settings, as the harness hands them over: one `key=value` a line. The harness has
// checked them, and has turned sizes into bytes, times into cycles and switches into 0 or 1.
#pragma once

#include <istream>
#include <stdexcept>
#include <vector>

#include "models/support/types.h"

namespace teesim {

class Settings {
public:
    explicit Settings(std::istream &lines) {
        for (std::string key; std::getline(lines, key, '=');)
            std::getline(lines, values[key]);
    }

    bool has(const std::string &key) const { return values.count(key) != 0; }
    const std::string &text(const std::string &key) const {
        if (!has(key))
            throw std::runtime_error("the simulator was not given the setting " + key);
        return values.at(key);
    }
    u64 number(const std::string &key) const { return std::stoull(text(key)); }
    bool flag(const std::string &key) const { return number(key) != 0; }
    // The values of KEY.0, KEY.1 and so on.
    std::vector<std::string> list(const std::string &key) const {
        std::vector<std::string> items;
        for (std::string item; has(item = key + "." + std::to_string(items.size()));)
            items.push_back(text(item));
        return items;
    }

private:
    std::map<std::string, std::string> values;
};

} // namespace teesim
