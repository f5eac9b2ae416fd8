// Stops a plug-in that crashes, throws or never returns, and says which it was, and where.
#pragma once

#include <csetjmp>
#include <csignal>
#include <exception>

#include "models/support/types.h"

namespace teesim {

class PluginGuard {
public:
    // Catches the signals of a crash, and starts a timer. `key` chose the library at `path`.
    static void arm(const std::string &key, const std::string &path);

    // `key` is the setting that chose the plug-in.
    template <typename Call> static auto run(const std::string &key, const Call &call) {
        const Inside inside(key);
        try {
            return call();
        } catch (const std::exception &error) {
            fail(key, "threw an exception: ", error.what());
        }
    }

    // Jumps to `escape`, since no exception can pass the fast engine's code.
    [[noreturn]] static void fail(const std::string &key, const char *what, const char *more = "");

    static inline sigjmp_buf escape;
    static inline char failure[256]; // the key, a space, and what happened

private:
    struct Inside {
        explicit Inside(const std::string &key) {
            running = &key;
            stalled = false;
        }
        ~Inside() { running = nullptr; }
    };

    static void on_signal(int number, siginfo_t *information, void *context);
    [[noreturn]] static void fail_at(const void *context, const char *what, const char *why);

    static inline std::map<std::string, std::string> libraries; // by key
    static inline const std::string *volatile running = nullptr;
    static inline volatile bool stalled = false; // no call has begun since the timer's last tick
};

} // namespace teesim
