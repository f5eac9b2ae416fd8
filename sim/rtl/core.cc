// The only file that sees what Verilator has made, and is compiled with that.
#include <cstring>

#include "Vtop.h"

#include "sim/rtl/signals.h"

namespace teesim {

namespace {

// A packed struct has its first field at the top.
template <typename From, typename To> void copy_reversed(const From &from, To &to) {
    static_assert(sizeof from == sizeof to, "signals.h and signals.sv differ");
    for (size_t at = 0; at < sizeof to; at += sizeof(u64))
        std::memcpy(reinterpret_cast<u8 *>(&to) + at,
                    reinterpret_cast<const u8 *>(&from) + sizeof from - sizeof(u64) - at,
                    sizeof(u64));
}

} // namespace

struct Core::Model : Vtop {};

Core::Core() : model(new Model) {}
Core::~Core() { delete model; }

const FromCore &Core::tick(const ToCore &inputs) {
    model->clock = 0;
    model->eval();
    copy_reversed(inputs, model->in);
    model->clock = 1;
    model->eval();
    copy_reversed(model->out, outputs);
    return outputs;
}

} // namespace teesim
