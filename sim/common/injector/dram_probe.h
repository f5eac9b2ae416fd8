// DRAM as a physical attacker has it. GuestMemory holds what harts see, so a line is first written
// back through the engine, and after a change is read through it again.
#pragma once

#include "models/memory/encryption/encryption.h"
#include "models/protection/stack.h"
#include "sim/common/guest_memory.h"

namespace teesim {

class DramProbe {
public:
    // `protection` has tweak tags, and `encryption` is null without an engine.
    DramProbe(const Settings &settings, GuestMemory ram, const ProtectionStack &protection,
              const Encryption *encryption);
    DramProbe(const DramProbe &) = delete;

    // Of the aligned word at an address.
    u64 read(u64 address);
    void flip(u64 address, u64 bits);

    void record(u64 page);
    // Fails if nothing has been recorded.
    bool replay(u64 page, bool with_counters);

private:
    // A line on the chip's side of the engine.
    struct Plaintext {
        Blocks blocks;
        Tweak tweak;

        bool operator==(const Plaintext &) const = default;
    };

    u128 &block_at(u64 address);
    Codec &codec_for(u64 line, const Tweak &tweak);
    Plaintext plaintext_of(u64 line) const;
    void write_back(u64 line);
    bool fetch(u64 line, const Tweak &tweak);
    void reload(u64 line);
    void mark_tampered(u64 line);

    const GuestMemory ram;
    const ProtectionStack &protection;
    TweakTags &tags;
    const Encryption *encryption;
    const u64 line_size;
    Codec bypass;
    const std::unique_ptr<Codec> engine;
    DramImage dram, recorded;
    std::optional<u64> recorded_page;
    std::map<u64, Plaintext> clean; // what each line was when it last passed the engine
};

} // namespace teesim
