// What a debugger and a trace need of a Core.
#include <iomanip>
#include <sstream>

#include <riscv/disasm.h>

#include "sim/spike/libriscv/processor.h"

namespace teesim {

std::map<u64, std::string> Core::csr_names() const {
    std::map<u64, std::string> names;
    for (const auto &[number, csr] : processor->state.csrmap) {
        const std::string name = csr_name(static_cast<int>(number));
        names[number] = name.starts_with("unknown") ? "csr" + std::to_string(number) : name;
    }
    return names;
}

void Core::log_commits(bool on) {
    processor->log_commits_enabled = on;
    processor->build_opcode_map();
}

void Core::forget_commit() {
    processor->state.log_reg_write.clear();
    processor->state.log_mem_read.clear();
    processor->state.log_mem_write.clear();
}

std::string Core::commit() const {
    enum File : u8 { Integer = 0, Floating = 1, Csr = 4 }; // the low four bits of a key
    std::ostringstream text;
    const auto write = [&](u64 value, int bytes = 8) {
        text << " 0x" << std::hex << std::setfill('0') << std::setw(2 * bytes) << value << std::dec;
    };
    for (const auto &[key, value] : processor->state.log_reg_write) {
        const int number = static_cast<int>(key >> 4);
        if (key == 0)
            continue;
        if (key % 16 == Csr)
            text << " c" << number << '_' << csr_name(number);
        else
            text << (key % 16 == Floating ? " f" : " x") << number << (number < 10 ? " " : "");
        write(value.v[0]);
    }
    for (const auto &[address, value, size] : processor->state.log_mem_read) {
        text << " mem";
        write(address);
    }
    for (const auto &[address, value, size] : processor->state.log_mem_write) {
        text << " mem";
        write(address);
        write(value, size);
    }
    return text.str();
}

} // namespace teesim
