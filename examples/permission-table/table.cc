// The hardware's half: each refill looks up who owns the frame.
#include <array>

#include "csrs.h"
#include "models/plugin.h"

using namespace teesim;

SETTING(check_cycles, 1, 0, 1000, "To compare an owner with the running domain");
SETTING(cached_words, 0, 0, 1024, "Doublewords of the table that a hart keeps, direct-mapped");
COUNTER(lookups, "table.lookups");
COUNTER(reads, "table.reads");

class PermissionTable : public Mechanism {
public:
    Grant refill(u64 address, Port &port) override {
        const unsigned shift = csr(CSR_SHIFT);
        if (!Range{csr(CSR_BASE), csr(CSR_SIZE)}.holds(address))
            return {all_rights, shift};
        ++lookups;
        port.stall(check_cycles);
        const u64 slot = csr(CSR_TABLE) + 2 * ((address - csr(CSR_BASE)) >> shift);
        const u16 owner = read(slot / 8, port) >> slot % 8 * 8;
        return {owner == csr(CSR_DOMAIN) ? all_rights : Rights{0}, shift};
    }
    void fence() override { cache.assign(cached_words, {}); }

    std::vector<u16> csrs() const override {
        return {CSR_TABLE, CSR_BASE, CSR_SIZE, CSR_SHIFT, CSR_DOMAIN};
    }
    u64 read_csr(u16 number) const override { return csr(number); }
    void write_csr(u16 number, u64 value) override { values[number - CSR_TABLE] = value; }

    // A cached word has a tag of 53 bits and a valid bit.
    u64 storage_bits() const override { return 64 * values.size() + (64 + 53 + 1) * cached_words; }

private:
    struct Word {
        u64 number = 0, value = 0; // no table lies at address 0
    };

    u64 csr(u16 number) const { return values[number - CSR_TABLE]; }

    u64 read(u64 number, Port &port) {
        Word uncached;
        Word &word = cache.empty() ? uncached : cache[number % cache.size()];
        if (word.number != number) {
            ++reads;
            word = {number, port.read(8 * number)};
        }
        return word.value;
    }

    std::array<u64, 5> values{};
    std::vector<Word> cache = std::vector<Word>(cached_words);
};

MECHANISM(PermissionTable);
