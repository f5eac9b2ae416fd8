// Writes each instruction that retires, as `spike --log-commits` does.
#pragma once

#include <cstdio>
#include <system_error>

#include "sim/spike/hart/hart.h"

namespace teesim {

class CommitLog final : public Observer {
public:
    explicit CommitLog(int descriptor) : file(fdopen(descriptor, "w"), &std::fclose) {}

    bool wants(Range /*code*/) const override { return on; }
    void before(Hart &hart, const Step & /*step*/) override {
        hart.core.forget_commit();
        privilege = hart.fetch_context.privilege;
    }
    void retired(Hart &hart, const Step &step) override {
        if (on)
            std::fprintf(file.get(), "core%4u: %d 0x%016lx (0x%0*lx)%s\n", hart.id,
                         static_cast<int>(privilege), step.pc, 2 * step.length,
                         step.bits & low_bits(8 * step.length), hart.core.commit().c_str());
    }

    void check() const {
        if (std::ferror(file.get()))
            throw std::system_error(errno, std::generic_category(), "cannot write the trace");
    }
    void flush() const {
        std::fflush(file.get());
        check();
    }

    bool on = false;

private:
    const std::unique_ptr<std::FILE, int (*)(std::FILE *)> file;
    Privilege privilege = Privilege::Machine;
};

} // namespace teesim
