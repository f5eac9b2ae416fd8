#include "models/support/source_line.h"

#include <array>
#include <dlfcn.h>
#include <execinfo.h>
#include <span>
#include <spawn.h>
#include <sstream>
#include <sys/wait.h>
#include <unistd.h>
#include <vector>

namespace teesim {

namespace {

// What a program prints, which is nothing if it cannot be started.
std::string output_of(std::vector<std::string> words) {
    std::vector<char *> arguments;
    arguments.reserve(words.size() + 1);
    for (std::string &word : words)
        arguments.push_back(word.data());
    arguments.push_back(nullptr);
    std::array<int, 2> ends{};
    if (pipe(ends.data()) != 0)
        return "";
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    pid_t child = 0;
    const int failure =
        posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    std::string output;
    std::array<char, 1024> piece{};
    for (ssize_t size = 0; (size = read(ends[0], piece.data(), piece.size())) > 0;)
        output.append(piece.data(), size);
    close(ends[0]);
    if (!failure)
        waitpid(child, nullptr, 0);
    return output;
}

// Inlined code of the standard library, or of our headers, is not where the user should look.
bool is_users_line(const std::string &place) {
    return place.find("/include/") == std::string::npos && place.find('?') == std::string::npos &&
           place.find("models/plugin.h") == std::string::npos;
}

} // namespace

void prepare_backtraces() {
    void *frame = nullptr;
    backtrace(&frame, 1);
}

// addr2line comes with the assembler and the linker that g++ needs.
std::string source_line(const std::string &library, std::uintptr_t pc) {
    std::array<void *, 32> frames{};
    const int depth = backtrace(frames.data(), frames.size());
    std::vector<std::string> command{"addr2line", "--inlines", "-e", library};
    const size_t options = command.size();
    for (const void *frame : std::span(frames).first(depth)) {
        // Every other frame holds the address after its call.
        const char *place =
            static_cast<const char *>(frame) - (reinterpret_cast<std::uintptr_t>(frame) != pc);
        if (Dl_info found{}; dladdr(place, &found) && found.dli_fname == library) {
            std::ostringstream offset;
            offset << std::hex << place - static_cast<const char *>(found.dli_fbase);
            command.push_back(offset.str());
        }
    }
    std::istringstream places(command.size() > options ? output_of(command) : "");
    for (std::string place; std::getline(places, place);)
        if (is_users_line(place))
            return place.substr(0, place.rfind(" (discriminator")).substr(place.rfind('/') + 1);
    return "";
}

} // namespace teesim
