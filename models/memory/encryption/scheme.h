// What the engines have in common: a cipher, cores to run it in each direction, and DRAM.
#pragma once

#include "models/memory/dram.h"
#include "models/memory/encryption/codec.h"
#include "models/memory/encryption/cores.h"
#include "models/support/registry.h"

namespace teesim {

// The cycles of a cipher's steps. No step shares a cycle with the next.
struct Cipher {
    explicit Cipher(const Settings &settings);

    u64 cycles_for_words(u64 bytes) const { return (bytes + word_size - 1) / word_size * word; }
    u64 cycles_for(u64 bytes) const { return start + cycles_for_words(bytes) + tag + tweak; }

    u64 word_size, start, word, tag, tweak;
};

// A block is a line's place in the protected memory.
class Scheme {
public:
    Scheme(const Settings &settings, Dram &dram);
    virtual ~Scheme() = default;

    // The cycle at which the line is back, decrypted and verified.
    virtual u64 read(u64 block, u64 now) = 0;
    // The cycle at which DRAM has taken all that changes.
    virtual u64 write(u64 block, u64 now, bool reads_first) = 0;

    virtual std::unique_ptr<Codec> make_codec(const Settings &settings) const = 0;
    virtual void report(Counters &counters) const;
    // Adds the sizes of its structures.
    virtual void describe(Counters & /*sizes*/) const {}

    // A line to or from unprotected DRAM, under the cipher but outside any tree.
    u64 export_line(u64 now) { return dram.write(encrypting.run(now, line_cycles)); }
    u64 import_line(u64 now) { return decrypting.run(dram.read(now), line_cycles); }

protected:
    Dram &dram;
    const Cipher cipher;
    const u64 line_size, line_cycles;
    Cores decrypting, encrypting;
};

// The engines in engines/. The last argument is how many blocks one protects.
using Schemes = Registry<Scheme, const Settings &, Dram &, u64>;

} // namespace teesim
