// A virtio network device whose cable loops back, so that it receives each frame that it sends.
#pragma once

#include "models/devices/virtio.h"

namespace teesim {

class Network final : public Virtio {
public:
    Network(const Settings &settings, Dma &dma) : Virtio(settings, settings.net, dma, VIRTIO_NET) {}

private:
    // A frame that finds no buffer, or too small a one, is lost.
    void serve(const Request &request) override {
        std::optional<std::vector<u8>> frame = gather(request);
        const bool whole = frame && frame->size() >= VIRTIO_NET_HEADER;
        if (whole) { // it arrives in one buffer
            (*frame)[VIRTIO_NET_BUFFERS] = 1;
            (*frame)[VIRTIO_NET_BUFFERS + 1] = 0;
        }
        const std::optional<Request> buffer = whole ? take(VIRTIO_RECEIVING) : std::nullopt;
        const bool arrives = whole && buffer && scatter(*buffer, 0, *frame);
        if (buffer)
            finish(*buffer, arrives ? frame->size() : 0);
        finish(request, 0);
        carried += arrives ? frame->size() - VIRTIO_NET_HEADER : 0;
        failures += !arrives;
    }
};

} // namespace teesim
