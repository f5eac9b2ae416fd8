// Stops a plug-in that crashes, throws or never returns, and says which it was.
#pragma once

#include <csetjmp>
#include <exception>

#include "models/support/types.h"

namespace teesim {

class PluginGuard {
public:
    // Catches the signals of a crash, and starts a timer.
    static void arm();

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

    static void on_signal(int number);

    static inline const std::string *volatile running = nullptr;
    static inline volatile bool stalled = false; // no call has begun since the timer's last tick
};

} // namespace teesim
