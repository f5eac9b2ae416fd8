#include "models/memory/encryption/scheme.h"

namespace teesim {

namespace {

// A cipher that lacks the step has no rounds for it.
u64 cycles_of(const Settings &settings, u64 rounds) {
    return (rounds + settings.mee.rounds_per_cycle - 1) / settings.mee.rounds_per_cycle;
}

} // namespace

Cipher::Cipher(const Settings &settings)
    : word_size(settings.mee.word), start(cycles_of(settings, settings.mee.start_rounds)),
      word(cycles_of(settings, settings.mee.rounds)),
      tag(cycles_of(settings, settings.mee.tag_rounds)), tweak(settings.mee.tweak_cycles) {}

Scheme::Scheme(const Settings &settings, Dram &dram)
    : dram(dram), cipher(settings), line_size(settings.cache.line),
      line_cycles(cipher.cycles_for(line_size)), decrypting(settings.mee.cores),
      encrypting(settings.mee.cores) {}

void Scheme::report(Counters &counters) const {
    for (const Cores *cores : {&decrypting, &encrypting}) {
        counters["mee.cipher_cycles"] += cores->busy_cycles;
        counters["mee.queue_cycles"] += cores->queue_cycles;
    }
}

} // namespace teesim
