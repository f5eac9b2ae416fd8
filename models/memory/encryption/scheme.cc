#include "models/memory/encryption/scheme.h"

namespace teesim {

namespace {

// A cipher that lacks the step has no setting for it.
u64 cycles_of(const Settings &settings, const std::string &rounds) {
    const u64 each_cycle = settings.number("mee.rounds_per_cycle");
    return settings.has(rounds) ? (settings.number(rounds) + each_cycle - 1) / each_cycle : 0;
}

} // namespace

Cipher::Cipher(const Settings &settings)
    : word_size(settings.number("mee.word")), start(cycles_of(settings, "mee.start_rounds")),
      word(cycles_of(settings, "mee.rounds")), tag(cycles_of(settings, "mee.tag_rounds")),
      tweak(settings.number("mee.tweak_cycles")) {}

Scheme::Scheme(const Settings &settings, Dram &dram)
    : dram(dram), cipher(settings), line_size(settings.number("cache.line")),
      line_cycles(cipher.cycles_for(line_size)), decrypting(settings.number("mee.cores")),
      encrypting(settings.number("mee.cores")) {}

void Scheme::report(Counters &counters) const {
    for (const Cores *cores : {&decrypting, &encrypting}) {
        counters["mee.cipher_cycles"] += cores->busy_cycles;
        counters["mee.queue_cycles"] += cores->queue_cycles;
    }
}

} // namespace teesim
