// Encryption under a tweak from the address, with no metadata and so no integrity.
#include "models/encryption/scheme.h"

namespace teesim {

namespace {

class Xts final : public Scheme {
public:
    using Scheme::Scheme;

    // The address is enciphered while DRAM is read.
    u64 read(u64 /*block*/, u64 now) override {
        return decrypting.run(std::max(now, excess(dram.read(now), cipher.start)), line_cycles);
    }

    [[gnu::flatten]] u64 write(u64 block, u64 now, bool reads_first) override {
        return export_line(reads_first ? read(block, now) : now);
    }
};

} // namespace

std::unique_ptr<Scheme> make_xts(const Settings &settings, Dram &dram) {
    return std::make_unique<Xts>(settings, dram);
}

} // namespace teesim
