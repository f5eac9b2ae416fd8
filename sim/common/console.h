// The guest's console, behind both the UART and HTIF: output, input, and text that is waited for.
#pragma once

#include <cstdio>
#include <fstream>
#include <functional>
#include <iterator>
#include <optional>

#include "models/settings.h"

namespace teesim {

class TextWatch {
public:
    explicit TextWatch(std::string text) : text(std::move(text)) {}

    void see(char character) {
        if (seen())
            return;
        tail.erase(0, tail.size() == text.size());
        tail += character;
    }
    bool seen() const { return tail == text; }
    void transfer(auto &archive) { archive(tail); }

private:
    std::string text, tail;
};

class Console {
public:
    explicit Console(const Settings &settings)
        : prompt(settings.console.prompt), is_watched(!settings.boot.enclaves) {
        std::ifstream file("input", std::ios::binary);
        input.assign(std::istreambuf_iterator(file), {});
    }

    void print(char character) {
        if (printed++ < limit)
            std::putchar(character);
        if (is_watched && (character == '\n' || printed <= sent_singly))
            std::fflush(stdout);
        prompt.see(character);
        on_print(character);
    }

    u64 room() const { return excess(limit, printed); }

    // Drivers empty the UART as they start, so input is held back until the prompt.
    std::optional<u8> read() {
        if (typed == input.size() || !prompt.seen())
            return std::nullopt;
        return input[typed++];
    }

    void transfer(auto &archive) { archive(prompt, printed, typed); }

    std::function<void(char)> on_print = [](char) {};
    u64 printed = 0;

private:
    static constexpr u64 limit = u64{80} << 20;
    // After this many characters a whole line goes at a time, since each write costs the host.
    static constexpr u64 sent_singly = u64{1} << 17;

    TextWatch prompt;
    bool is_watched; // by the user, as it is written; our own firmware only sends its log
    std::string input;
    u64 typed = 0;
};

} // namespace teesim
