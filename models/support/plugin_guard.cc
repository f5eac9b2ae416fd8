#include "models/support/plugin_guard.h"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <sys/time.h>

#include "models/support/source_line.h"

namespace teesim {

void PluginGuard::arm(const std::string &key, const std::string &path) {
    libraries[key] = path;
    prepare_backtraces();
    static char spare_stack[1 << 16]; // endless recursion leaves none
    const stack_t stack{spare_stack, 0, sizeof spare_stack};
    sigaltstack(&stack, nullptr);
    struct sigaction action{};
    action.sa_sigaction = on_signal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
    for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGVTALRM})
        sigaction(number, &action, nullptr);
    // Of this process's own CPU time, so that a busy computer changes nothing.
    const itimerval period{{2, 0}, {2, 0}};
    setitimer(ITIMER_VIRTUAL, &period, nullptr);
}

void PluginGuard::on_signal(int number, siginfo_t * /*information*/, void *context) {
    if (number == SIGVTALRM) {
        if (running && stalled)
            fail_at(context, "did not return from a call in 2 seconds", nullptr);
        stalled = true;
    } else if (running) {
        fail_at(context, "crashed", strsignal(number));
    } else {
        std::signal(number, SIG_DFL);
        std::raise(number);
    }
}

void PluginGuard::fail_at(const void *context, const char *what, const char *why) {
    const std::string &key = *running;
    running = nullptr; // so that a fault in what follows is not taken for the plug-in's
    const greg_t pc = static_cast<const ucontext_t *>(context)->uc_mcontext.gregs[REG_RIP];
    const std::string line = source_line(libraries.at(key), pc);
    const std::string details =
        (line.empty() ? "" : " at " + line) + (why ? std::string(": ") + why : "");
    fail(key, what, details.c_str());
}

void PluginGuard::fail(const std::string &key, const char *what, const char *more) {
    running = nullptr;
    std::snprintf(failure, sizeof failure, "%s %s%s", key.c_str(), what, more);
    const auto needs_escape = [](char each) { return each < ' ' || each == '"' || each == '\\'; };
    std::replace_if(failure, failure + std::strlen(failure), needs_escape, '?');
    siglongjmp(escape, 1);
}

} // namespace teesim
