// Finds another domain's data in the registers with which a domain starts or resumes. It goes by
// value: a register is handed on if it holds what another domain left in it, and this one did not.
#pragma once

#include <array>
#include <deque>

#include "sim/common/checker/hart_view.h"
#include "sim/common/checker/violation.h"

namespace teesim {

// Whether the running domain is in user mode, and takes no trap of its own.
bool stays_in_user_mode(const HartView &hart);

struct RegisterFile {
    static constexpr unsigned first_fp = 32, fcsr = 64, first_supervisor = 65, count = 71;

    void read(const HartView &hart);

    Domain domain = domains::nobody;
    std::array<u64, count> values{};
};

class RegisterWatch {
public:
    // `left` is what the hart held when it last trapped into the monitor.
    std::optional<Violation> note_switch(const RegisterFile &left, Domain next,
                                         const HartView &hart);
    void transfer(auto &archive) { archive(parked); }

private:
    using Files = std::deque<RegisterFile>;

    std::optional<Domain> origin(const RegisterFile &now, unsigned index,
                                 const RegisterFile &left) const;

    std::map<u32, Files> parked; // by a domain's number: its threads that are not running
};

} // namespace teesim
