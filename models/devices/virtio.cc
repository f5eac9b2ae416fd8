#include "models/devices/virtio.h"

#include <utility>

namespace teesim {

namespace {

constexpr u64 longest_queue = 256, largest_request = 16 << 20;
constexpr u64 ring_count = 2, ring_entries = 4; // offsets in either ring

} // namespace

Virtio::Virtio(const Settings &settings, const VirtioDeviceSettings &own, Dma &dma,
               virtio_kind kind)
    : name(own.name), dma(dma), latency(own.latency), bandwidth(own.bandwidth),
      frequency(settings.core.frequency), queue_count(kind == VIRTIO_NET ? 2 : 1) {
    registers[VIRTIO_MAGIC] = VIRTIO_MAGIC_WORD;
    registers[VIRTIO_VERSION] = 2;
    registers[VIRTIO_KIND] = kind;
}

u32 Virtio::read(u64 word) const {
    const u32 half = registers[VIRTIO_OFFERED_WORD], queue = registers[VIRTIO_QUEUE];
    switch (word) {
    case VIRTIO_OFFERED_FEATURES: return half < 2 ? features >> 32 * half : 0;
    case VIRTIO_QUEUE_MOST: return queue < queue_count ? longest_queue : 0;
    case VIRTIO_QUEUE_READY: return queue < queue_count && queues[queue].length;
    default: return word < registers.size() ? registers[word] : 0;
    }
}

void Virtio::write(u64 word, u32 value) {
    if (word <= VIRTIO_KIND || word == VIRTIO_INTERRUPTS || word > VIRTIO_USED + 1)
        return;
    registers[word] = value;
    if (word == VIRTIO_QUEUE_READY) {
        set_up_queue();
    } else if (word == VIRTIO_NOTIFY && value < queue_count) {
        notified |= 1U << value;
    } else if (word == VIRTIO_ACKNOWLEDGE) {
        registers[VIRTIO_INTERRUPTS] &= ~value;
    } else if (word == VIRTIO_STATUS && value == 0) {
        queues = {};
        in_flight.clear();
        registers[VIRTIO_INTERRUPTS] = 0;
    }
}

void Virtio::set_up_queue() {
    const auto address = [this](u64 word) {
        return u64{registers[word + 1]} << 32 | registers[word];
    };
    const u32 queue = registers[VIRTIO_QUEUE], length = registers[VIRTIO_QUEUE_LENGTH];
    const bool ready = registers[VIRTIO_QUEUE_READY] && length <= longest_queue;
    if (queue >= queue_count)
        return;
    std::erase_if(in_flight, [queue](const Done &done) { return done.queue == queue; });
    queues[queue] = {address(VIRTIO_DESCRIPTORS),
                     address(VIRTIO_AVAILABLE),
                     address(VIRTIO_USED),
                     static_cast<u16>(ready ? length : 0),
                     0,
                     0};
}

void Virtio::advance(u64 now) {
    // A network device takes from its receiving queue only when a frame comes.
    if (std::exchange(notified, 0) >> (queue_count - 1))
        work_off(queue_count - 1, now);
    for (; !in_flight.empty() && in_flight.front().due <= now; in_flight.pop_front())
        hand_back(in_flight.front());
}

// The medium and memory work side by side, and the slower sets the end.
void Virtio::work_off(unsigned queue, u64 now) {
    for (;;) {
        const u64 start = dma.now = std::max(now, busy_until), carried_before = carried;
        const std::optional<Request> request = take(queue);
        if (!request)
            return;
        ++requests;
        const u64 first = in_flight.size();
        serve(*request);
        const u64 on_medium = bandwidth ? (carried - carried_before) * frequency / bandwidth : 0;
        busy_until = std::max(dma.now, start + on_medium) + latency;
        for (u64 index = first; index < in_flight.size(); ++index)
            in_flight[index].due = busy_until;
    }
}

std::optional<u64> Virtio::next_due() const {
    return in_flight.empty() ? std::nullopt : std::optional(in_flight.front().due);
}

// Its driver has to reset it.
std::nullopt_t Virtio::break_down() {
    constexpr u32 configuration_changed = 2;
    registers[VIRTIO_STATUS] |= VIRTIO_BROKEN;
    registers[VIRTIO_INTERRUPTS] |= configuration_changed;
    return std::nullopt;
}

std::optional<Virtio::Request> Virtio::take(unsigned number) {
    Queue &queue = queues[number];
    const u32 state = registers[VIRTIO_STATUS] & (VIRTIO_DRIVEN | VIRTIO_BROKEN);
    u16 offered = 0;
    Request request{number, 0, {}, {}};
    if (state != VIRTIO_DRIVEN || !queue.length)
        return std::nullopt;
    // Without this bound, a request could go on offering others by DMA for ever.
    const int room = queue.length - static_cast<u16>(queue.taken - queue.handed_back);
    if (!dma.load(queue.available + ring_count, offered) ||
        static_cast<u16>(offered - queue.taken) > room)
        return break_down();
    if (offered == queue.taken)
        return std::nullopt;
    if (!dma.load(queue.available + ring_entries + queue.taken++ % queue.length * sizeof(u16),
                  request.head))
        return break_down();
    virtio_descriptor piece{0, 0, VIRTIO_CONTINUES, request.head};
    for (u64 pieces = 0, size = 0; piece.flags & VIRTIO_CONTINUES;) {
        if (piece.next >= queue.length || ++pieces > queue.length ||
            !dma.load(queue.descriptors + piece.next * sizeof piece, piece))
            return break_down();
        size += piece.size;
        if (size > largest_request)
            return break_down();
        (piece.flags & VIRTIO_DEVICE_WRITES ? request.writable : request.readable)
            .push_back({piece.address, piece.size});
    }
    return request;
}

u64 Virtio::size_of(const std::vector<Range> &pieces) {
    u64 size = 0;
    for (const Range piece : pieces)
        size += piece.size;
    return size;
}

std::optional<std::vector<u8>> Virtio::gather(const Request &request) {
    std::vector<u8> bytes(size_of(request.readable));
    std::span<u8> left = bytes;
    for (const Range piece : request.readable) {
        if (!dma.read(piece.base, left.first(piece.size)))
            return std::nullopt;
        left = left.subspan(piece.size);
    }
    return bytes;
}

bool Virtio::scatter(const Request &request, u64 offset, std::span<const u8> bytes) {
    for (const Range piece : request.writable) {
        const u64 skipped = std::min(offset, piece.size);
        const u64 size = std::min(piece.size - skipped, bytes.size());
        if (!dma.write(piece.base + skipped, bytes.first(size)))
            return false;
        offset -= skipped;
        bytes = bytes.subspan(size);
    }
    return bytes.empty();
}

void Virtio::finish(const Request &request, u32 written) {
    in_flight.push_back({0, request.queue, {request.head, written}});
}

void Virtio::hand_back(const Done &done) {
    Queue &queue = queues[done.queue];
    const u64 slot = queue.handed_back++ % queue.length;
    dma.now = done.due;
    u16 flags = 0;
    if (!dma.store(queue.used + ring_entries + slot * sizeof done.entry, done.entry) ||
        !dma.store(queue.used + ring_count, queue.handed_back) || !dma.load(queue.available, flags))
        break_down();
    else if (!(flags & VIRTIO_NO_INTERRUPT))
        registers[VIRTIO_INTERRUPTS] |= 1;
}

void Virtio::report(Counters &counters) const {
    counters[name + ".requests"] += requests;
    counters[name + ".bytes"] += carried;
    counters[name + ".failures"] += failures;
}

} // namespace teesim
