// The design's own hardware; one that needs only PMP has no C++ file. This one checks each access
// against a pair of bounds. models/mechanism.h has the interface.
#include "csrs.h"
#include "models/plugin.h"

using namespace teesim;

class Bounds : public Mechanism {
public:
    Rights rights(Range bytes, Privilege) const override {
        return bounds.covers(bytes) ? all_rights : 0;
    }
    bool uniform(Range page) const override {
        return bounds.covers(page) || !bounds.overlaps(page);
    }

    std::vector<u16> csrs() const override { return {CSR_BASE, CSR_SIZE}; }
    u64 read_csr(u16 number) const override {
        return number == CSR_BASE ? bounds.base : bounds.size;
    }
    void write_csr(u16 number, u64 value) override {
        (number == CSR_BASE ? bounds.base : bounds.size) = value;
    }

    u64 storage_bits() const override { return 128; }

private:
    Range bounds{0, 0};
};

MECHANISM(Bounds);
