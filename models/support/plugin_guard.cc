#include "models/support/plugin_guard.h"

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <sys/time.h>

namespace teesim {

void PluginGuard::arm() {
    static char spare_stack[1 << 16]; // endless recursion leaves none
    const stack_t stack{spare_stack, 0, sizeof spare_stack};
    sigaltstack(&stack, nullptr);
    struct sigaction action{};
    action.sa_handler = on_signal;
    action.sa_flags = SA_ONSTACK | SA_RESTART;
    for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGVTALRM})
        sigaction(number, &action, nullptr);
    // Of this process's own CPU time, so that a busy computer changes nothing.
    const itimerval period{{2, 0}, {2, 0}};
    setitimer(ITIMER_VIRTUAL, &period, nullptr);
}

void PluginGuard::on_signal(int number) {
    if (number == SIGVTALRM) {
        if (running && stalled)
            fail(*running, "did not return from a call in 2 seconds");
        stalled = true;
    } else if (running) {
        fail(*running, "crashed: ", strsignal(number));
    } else {
        std::signal(number, SIG_DFL);
        std::raise(number);
    }
}

void PluginGuard::fail(const std::string &key, const char *what, const char *more) {
    running = nullptr;
    std::snprintf(failure, sizeof failure, "%s %s%s", key.c_str(), what, more);
    const auto needs_escape = [](char each) { return each < ' ' || each == '"' || each == '\\'; };
    std::replace_if(failure, failure + std::strlen(failure), needs_escape, '?');
    siglongjmp(escape, 1);
}

} // namespace teesim
