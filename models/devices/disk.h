// A virtio block device, which is empty at power-on.
#pragma once

#include <cstring>

#include "models/devices/virtio.h"
#include "models/support/lazy_array.h"

namespace teesim {

class Disk final : public Virtio {
public:
    Disk(const Settings &settings, Dma &dma)
        : Virtio(settings, settings.disk, dma, VIRTIO_DISK),
          sectors(settings.disk.size / VIRTIO_SECTOR), contents(sectors * VIRTIO_SECTOR) {
        features |= 1 << VIRTIO_HAS_FLUSH;
        registers[VIRTIO_DISK_SECTORS] = sectors;
        registers[VIRTIO_DISK_SECTORS + 1] = sectors >> 32;
    }

private:
    void serve(const Request &request) override {
        const u64 room = size_of(request.writable);
        const u8 answer = room ? carry_out(request, room - 1) : VIRTIO_FAILED;
        failures += answer != VIRTIO_DONE;
        finish(request, room && scatter(request, room - 1, {&answer, 1}) ? room : 0);
    }

    virtio_disk_answer carry_out(const Request &request, u64 wanted) {
        const std::optional<std::vector<u8>> given = gather(request);
        virtio_disk_request order{};
        if (!given || given->size() < sizeof order)
            return VIRTIO_FAILED;
        std::memcpy(&order, given->data(), sizeof order);
        if (order.kind > VIRTIO_WRITE)
            return order.kind == VIRTIO_FLUSH ? VIRTIO_DONE : VIRTIO_UNKNOWN;
        const u64 size = order.kind == VIRTIO_READ ? wanted : given->size() - sizeof order;
        if (size % VIRTIO_SECTOR || order.sector >= sectors ||
            size / VIRTIO_SECTOR > sectors - order.sector)
            return VIRTIO_FAILED;
        u8 *place = &contents[order.sector * VIRTIO_SECTOR];
        if (order.kind == VIRTIO_WRITE)
            std::memcpy(place, given->data() + sizeof order, size);
        else if (!scatter(request, 0, {place, size}))
            return VIRTIO_FAILED;
        carried += size;
        return VIRTIO_DONE;
    }

    const u64 sectors;
    LazyArray<u8> contents;
};

} // namespace teesim
