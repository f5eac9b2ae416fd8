// The packets of GDB's remote protocol, over one TCP connection.
#pragma once

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <numeric>
#include <optional>
#include <string>
#include <unistd.h>

#include "models/support/types.h"

namespace teesim {

inline std::string hex_of(std::string_view bytes) {
    std::string text;
    for (const u8 byte : bytes)
        text += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
    return text;
}
inline std::string hex_byte(u8 byte) { return hex_of({reinterpret_cast<char *>(&byte), 1}); }

class Connection {
public:
    static constexpr unsigned longest_packet = 0x4000;

    // Waits for GDB.
    explicit Connection(int listener) : socket(accept(listener, nullptr, nullptr)) {
        const int on = 1;
        setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
        close(listener);
    }
    Connection(const Connection &) = delete;
    ~Connection() { close(socket); }

    // Nothing, once GDB has gone. TCP has checked the bytes already.
    std::optional<std::string> receive() const {
        std::string packet;
        char byte = 0;
        while (read(byte) && byte != '$') {
        }
        while (packet.size() <= longest_packet && read(byte) && byte != '#')
            packet += byte;
        if (byte != '#' || !read(byte) || !read(byte))
            return std::nullopt;
        write("+");
        return packet;
    }
    void send(std::string_view packet) const {
        std::string escaped;
        for (const char byte : packet)
            escaped += std::string_view("#$}*").find(byte) == std::string_view::npos
                           ? std::string{byte}
                           : std::string{'}', static_cast<char>(byte ^ 0x20)};
        write('$' + escaped + '#' + hex_byte(std::accumulate(escaped.begin(), escaped.end(), 0)));
    }

    // Whether GDB has sent Ctrl-C, or gone.
    bool interrupts() const {
        char byte = 0;
        ssize_t count = 0;
        while ((count = recv(socket, &byte, 1, MSG_DONTWAIT)) == 1 && byte != '\x03') {
        }
        return count >= 0;
    }

private:
    bool read(char &byte) const { return recv(socket, &byte, 1, 0) == 1; }
    void write(std::string_view bytes) const {
        ::send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    }

    const int socket;
};

} // namespace teesim
