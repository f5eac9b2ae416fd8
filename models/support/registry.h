// Models of one kind, by the name that a setting chooses them with.
//
// Each kind has a folder, in which the file NAME.cc registers the model NAME. The harness lists
// that folder to learn the setting's values, and writes a file name's `_` as `-`.
#pragma once

#include <memory>
#include <stdexcept>

#include "models/support/types.h"

namespace teesim {

template <typename Model, typename... Arguments> class Registry {
public:
    using Maker = std::unique_ptr<Model> (*)(Arguments...);

    // Both run before main(), where nothing could catch an exception.
    static bool add(const char *name, Maker maker) noexcept {
        return makers().emplace(name, maker).second;
    }
    template <typename Class> static bool add(const char *name) noexcept {
        return add(name, [](Arguments... arguments) -> std::unique_ptr<Model> {
            return std::make_unique<Class>(arguments...);
        });
    }

    static std::unique_ptr<Model> make(const std::string &name, Arguments... arguments) {
        const auto found = makers().find(name);
        if (found == makers().end())
            throw std::invalid_argument("no model is called " + name + "; choose from " + names());
        return found->second(arguments...);
    }

    static std::string names() {
        std::string listed;
        for (const auto &[name, maker] : makers())
            listed += (listed.empty() ? "" : ", ") + name;
        return listed;
    }

private:
    // Made on first use, since files are initialised in no fixed order.
    static std::map<std::string, Maker> &makers() {
        static std::map<std::string, Maker> by_name;
        return by_name;
    }
};

} // namespace teesim

// At file scope, as in REGISTER_MODEL(Prefetchers, "stride", StridePrefetcher);
#define REGISTER_MODEL(Kind, name, Class)                                                          \
    [[maybe_unused]] const bool Class##_is_registered = Kind::add<Class>(name)
