// Encryption under a tweak from the address, with no metadata and so no integrity.
#include "models/memory/encryption/scheme.h"

namespace teesim {

namespace {

// Each block is masked on both sides of the cipher, by its enciphered address and tweak.
class XtsCodec final : public Codec {
public:
    explicit XtsCodec(const Settings &settings)
        : data_key(settings, EngineKey::ForData), address_key(settings, EngineKey::ForAddresses) {}

    bool write(DramImage &dram, u64 address, const Tweak &tweak, Blocks plain) override {
        return Codec::write(dram, address, tweak, masked(&Speck::encrypt, address, tweak, plain));
    }

    std::optional<Blocks> read(const DramImage &dram, u64 address,
                               const Tweak &tweak) const override {
        return masked(&Speck::decrypt, address, tweak, dram.lines.at(address).blocks);
    }

private:
    Blocks masked(u128 (Speck::*cipher)(u128) const, u64 address, const Tweak &tweak,
                  Blocks blocks) const {
        for (u64 index = 0; index < blocks.size(); ++index) {
            const u128 mask = address_key.mac(address + index * sizeof(u128), 0, tweak);
            blocks[index] = (data_key.*cipher)(blocks[index] ^ mask) ^ mask;
        }
        return blocks;
    }

    const EngineKey data_key, address_key;
};

class Xts final : public Scheme {
public:
    Xts(const Settings &settings, Dram &dram, u64 /*blocks*/) : Scheme(settings, dram) {}

    // The address is enciphered while DRAM is read.
    u64 read(u64 /*block*/, u64 now) override {
        return decrypting.run(std::max(now, excess(dram.read(now), cipher.start)), line_cycles);
    }

    [[gnu::flatten]] u64 write(u64 block, u64 now, bool reads_first) override {
        return export_line(reads_first ? read(block, now) : now);
    }

    std::unique_ptr<Codec> make_codec(const Settings &settings) const override {
        return std::make_unique<XtsCodec>(settings);
    }
};

REGISTER_MODEL(Schemes, "xts", Xts);

} // namespace

} // namespace teesim
