// A virtio device on the MMIO transport, with split queues. It moves a request's data as it is
// notified, and hands the request back when that would have ended.
#pragma once

#include <array>
#include <deque>
#include <optional>

#include "firmware/include/teesim/virtio.h"
#include "models/devices/device.h"
#include "models/settings.h"

namespace teesim {

class Virtio : public Device {
public:
    u32 read(u64 word) const override;
    void write(u64 word, u32 value) override;
    bool has_parts(u64 word) const override { return word >= VIRTIO_CONFIGURATION; }

    // Starts on what it has been notified of, and hands back what is done.
    void advance(u64 now);
    std::optional<u64> next_due() const;
    bool interrupts() const { return registers[VIRTIO_INTERRUPTS]; }
    void report(Counters &counters) const;

protected:
    struct Request {
        unsigned queue;
        u16 head;
        std::vector<Range> readable, writable;
    };

    Virtio(const Settings &settings, const VirtioDeviceSettings &own, Dma &dma, virtio_kind kind);

    virtual void serve(const Request &request) = 0;

    std::optional<Request> take(unsigned queue);
    std::optional<std::vector<u8>> gather(const Request &request);
    bool scatter(const Request &request, u64 offset, std::span<const u8> bytes);
    void finish(const Request &request, u32 written);
    static u64 size_of(const std::vector<Range> &pieces);

    std::array<u32, VIRTIO_REGISTERS> registers{};
    u64 features = u64{1} << VIRTIO_IS_MODERN;
    u64 carried = 0, failures = 0; // bytes of data, and requests

private:
    struct Queue {
        u64 descriptors, available, used;
        u16 length, taken, handed_back;
    };
    struct Done {
        u64 due;
        unsigned queue;
        virtio_used entry;
    };

    void set_up_queue();
    void work_off(unsigned queue, u64 now);
    void hand_back(const Done &done);
    std::nullopt_t break_down();

    const std::string name;
    Dma &dma;
    const u64 latency, bandwidth, frequency;
    const unsigned queue_count;
    std::array<Queue, 2> queues{};
    std::deque<Done> in_flight;
    unsigned notified = 0; // a bit for each queue
    u64 busy_until = 0, requests = 0;
};

} // namespace teesim
