// What a device has of the machine, and the machine of a device.
//
// This folder includes only support/, protection/ and the headers at the top of models/.
#pragma once

#include <span>

#include "models/support/types.h"

namespace teesim {

// A page of 32-bit registers.
class Device {
public:
    virtual ~Device() = default;

    virtual u32 read(u64 word) const = 0;
    virtual void write(u64 word, u32 value) = 0;
    // Whether a load may be of a byte or a halfword there.
    virtual bool has_parts(u64 /*word*/) const { return false; }
};

// The way to RAM. Each access is all or nothing, and fails if anything refuses it.
class Dma {
public:
    virtual ~Dma() = default;

    virtual bool read(u64 address, std::span<u8> bytes) = 0;
    virtual bool write(u64 address, std::span<const u8> bytes) = 0;

    template <typename Value> bool load(u64 address, Value &value) {
        return read(address, {reinterpret_cast<u8 *>(&value), sizeof value});
    }
    template <typename Value> bool store(u64 address, const Value &value) {
        return write(address, {reinterpret_cast<const u8 *>(&value), sizeof value});
    }

    u64 now = 0; // an access begins at this cycle, and moves it on to its end
};

} // namespace teesim
