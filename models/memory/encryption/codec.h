// What an engine stores in DRAM for a line, and what it checks when it reads one. Only an audit
// makes a codec, and runs it on just the lines that an attack touches.
#pragma once

#include <optional>

#include "models/memory/encryption/speck.h"
#include "models/protection/tweak_tags.h"
#include "models/settings.h"

namespace teesim {

using Blocks = std::vector<u128>;

// All of this is open to a physical attacker.
struct DramImage {
    struct Tagged {
        Blocks blocks;
        u128 tag = 0;
    };

    std::map<u64, Tagged> lines; // by address
    std::map<u64, Tagged> nodes; // of a tree of counters, by number
};

// By itself, it stores a line as it is.
class Codec {
public:
    virtual ~Codec() = default;

    // Both fail if the engine finds that DRAM has been changed.
    virtual bool write(DramImage &dram, u64 address, const Tweak & /*tweak*/, Blocks plain) {
        dram.lines[address].blocks = std::move(plain);
        return true;
    }
    virtual std::optional<Blocks> read(const DramImage &dram, u64 address,
                                       const Tweak & /*tweak*/) const {
        return dram.lines.at(address).blocks;
    }
};

// One of an engine's keys, which follow from `seed`.
class EngineKey : public Speck {
public:
    enum Purpose : u8 { ForData, ForAddresses, ForLineTags, ForNodeTags };

    EngineKey(const Settings &settings, Purpose purpose) : Speck(joined(settings.seed, purpose)) {}

    // CBC-MAC of where a line or node lies, its counter, its tweak and `blocks`.
    u128 mac(u64 place, u64 counter, const Tweak &tweak, const Blocks &blocks = {}) const {
        u128 sum = encrypt(joined(place, counter));
        sum = encrypt(sum ^ joined(tweak.session, tweak.displacement));
        sum = encrypt(
            sum ^ joined(tweak.session_top, tweak.ranges << 16 | tweak.privilege << 8 | tweak.pte));
        for (const u128 block : blocks)
            sum = encrypt(sum ^ block);
        return sum;
    }
};

} // namespace teesim
