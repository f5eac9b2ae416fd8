// Stand-ins for an IOPMP and for memory encryption, over the pool.
#include "models/plugin.h"

using namespace teesim;

SETTING(iopmp, 0, 0, 1, "Keep devices out of the pool");
SETTING(key, 0, 0, 0xffff, "What DRAM's words are scrambled with");

class Guards : public Mechanism {
    static bool in_pool(u64 address) { return address >> 32; }

    bool admits_dma(Range bytes, Access) const override { return !iopmp || !in_pool(bytes.base); }
    u64 to_dram(u64 address, u64 word) const override { return word + key * address; }
    u64 from_dram(u64 address, u64 stored) const override { return stored - key * address; }
};

MECHANISM(Guards);
