// State in a file, from which another simulator goes on. A class lists its members once, in
// `void transfer(auto &archive)`, and that both saves and restores them.
#pragma once

#include <fstream>
#include <vector>

#include "models/support/types.h"

namespace teesim {

class Archive {
public:
    enum Direction : u8 { Save, Restore };

    Archive(const std::string &name, Direction direction)
        : restores(direction == Restore),
          file(name, std::ios::binary | (restores ? std::ios::in : std::ios::out)) {
        file.exceptions(std::ios::failbit | std::ios::badbit);
    }

    void operator()(auto &...values) { (carry(values), ...); }
    void close() { file.close(); } // which throws if the last bytes cannot be written

    const bool restores;

private:
    template <typename Value> void carry(Value &value) {
        if constexpr (requires { value.transfer(*this); }) {
            value.transfer(*this);
        } else if constexpr (std::is_trivially_copyable_v<Value>) {
            char *bytes = reinterpret_cast<char *>(&value);
            restores ? void(file.read(bytes, sizeof value)) : void(file.write(bytes, sizeof value));
        } else if constexpr (requires { value.second; }) {
            (*this)(value.first, value.second);
        } else if constexpr (requires { value.has_value(); }) {
            bool is_there = value.has_value();
            carry(is_there);
            if (is_there)
                carry(value ? *value : value.emplace());
        } else if constexpr (requires { typename Value::mapped_type; }) {
            carry_as<std::pair<typename Value::key_type, typename Value::mapped_type>>(value);
        } else if constexpr (requires { typename Value::key_type; }) {
            carry_as<typename Value::key_type>(value);
        } else {
            u64 size = value.size();
            carry(size);
            value.resize(size);
            for (auto &item : value)
                carry(item);
        }
    }

    // For a container whose keys cannot be written in place.
    template <typename Item, typename Sorted> void carry_as(Sorted &sorted) {
        std::vector<Item> items(sorted.begin(), sorted.end());
        carry(items);
        sorted = Sorted(items.begin(), items.end());
    }

    std::fstream file;
};

} // namespace teesim
