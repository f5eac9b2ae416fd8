// The machine as libriscv sees it.
#pragma once

#include <deque>
#include <dlfcn.h>
#include <numeric>

#include <riscv/platform.h>

#include <riscv/devices.h>
#include <riscv/processor.h>
#include <riscv/simif.h>

#include "sim/spike/libriscv/spike.h"

namespace teesim {

constexpr std::array<u64, 2> finisher_bases{0x100000, 0x10100000}; // see firmware/common/layout.h

// QEMU's "sifive,test" device.
struct Finisher : abstract_device_t {
    bool load(reg_t, size_t length, uint8_t *bytes) override {
        std::memset(bytes, 0, length);
        return true;
    }
    bool store(reg_t offset, size_t length, const uint8_t *bytes) override {
        u32 command = 0;
        std::memcpy(&command, bytes, std::min(length, sizeof command));
        if (offset == 0 && (command & 0xffff) == 0x5555)
            code = 0;
        if (offset == 0 && (command & 0xffff) == 0x3333)
            code = command >> 16;
        return true;
    }
    reg_t size() override { return page_size; }

    std::optional<u64> code;
};

// Any access but that of one aligned word faults, unless the device lets a part of one be read.
struct DevicePage : abstract_device_t {
    explicit DevicePage(Device &device) : device(device) {}

    bool load(reg_t offset, size_t length, uint8_t *bytes) override {
        const u64 word = offset / sizeof(u32);
        const u32 value = device.read(word) >> offset % sizeof(u32) * 8;
        std::memcpy(bytes, &value, std::min(length, sizeof value));
        const bool is_part = length < sizeof value && offset % length == 0;
        return is_word(offset, length) || (is_part && device.has_parts(word));
    }
    bool store(reg_t offset, size_t length, const uint8_t *bytes) override {
        if (!is_word(offset, length))
            return false;
        u32 value = 0;
        std::memcpy(&value, bytes, length);
        device.write(offset / length, value);
        return true;
    }
    reg_t size() override { return page_size; }
    static bool is_word(u64 offset, u64 length) { return length == 4 && offset % 4 == 0; }

    Device &device;
};

inline void load_libraries(const Settings &settings) {
    for (const std::string &path : settings.extlib)
        if (!dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL))
            throw std::invalid_argument(std::string("extlib: ") + dlerror());
}

struct Board::Devices : simif_t {
    Devices(const Settings &settings, Ram &ram) : ram(ram), isa(settings.isa) {
        config.isa = isa.c_str();
        config.pmpregions = settings.pmp.entries;
        config.pmpgranularity = settings.pmp.grain;
        config.trigger_count = 0;
        config.hartids.resize(settings.harts);
        std::iota(config.hartids.begin(), config.hartids.end(), 0);
        debug_mmu = nullptr;
        load_libraries(settings);
    }

    // The interrupt controllers look the harts up as they are built.
    void connect() {
        clint = std::make_unique<clint_t>(this, 0, false);
        plic = std::make_unique<plic_t>(this, PLIC_NDEV);
        uart = std::make_unique<ns16550_t>(plic.get(), NS16550_INTERRUPT_ID, NS16550_REG_SHIFT,
                                           NS16550_REG_IO_WIDTH);
        uart->dlm = 0; // Spike leaves it uninitialised
        bus.add_device(CLINT_BASE, clint.get());
        bus.add_device(PLIC_BASE, plic.get());
        bus.add_device(NS16550_BASE, uart.get());
        for (const u64 base : finisher_bases)
            bus.add_device(base, &finisher);
    }

    char *addr_to_mem(reg_t address) override {
        return ram.range.holds(address) ? reinterpret_cast<char *>(ram.at(address)) : nullptr;
    }
    // Every device lies below RAM, and Spike's bus overflows at the very top of the address space.
    bool mmio_load(reg_t address, size_t length, uint8_t *bytes) override {
        uart_in_use |= Range{NS16550_BASE, NS16550_SIZE}.holds(address);
        return address < ram.range.base && bus.load(address, length, bytes);
    }
    bool mmio_store(reg_t address, size_t length, const uint8_t *bytes) override {
        return address < ram.range.base && bus.store(address, length, bytes);
    }
    void proc_reset(unsigned) override {}
    const cfg_t &get_cfg() const override { return config; }
    const std::map<size_t, processor_t *> &get_harts() const override { return harts; }
    const char *get_symbol(uint64_t) override { return nullptr; }

    Ram &ram;
    std::string isa;
    cfg_t config;
    std::map<size_t, processor_t *> harts;
    bus_t bus;
    std::unique_ptr<clint_t> clint;
    std::unique_ptr<plic_t> plic;
    std::unique_ptr<ns16550_t> uart;
    Finisher finisher;
    std::deque<DevicePage> pages;
    u64 ticks = 0;
    bool uart_in_use = false; // until then, input is left for HTIF
};

} // namespace teesim
