// The test bench's process. It runs in the folder of sim/common/folder.h.
#include <iostream>
#include <memory>

#include "sim/common/folder.h"
#include "sim/rtl/machine.h"

int main() try {
    using namespace teesim;
    end_with_the_harness();
    const Settings settings = read_settings();
    const auto machine = std::make_unique<Machine>(settings);
    const Board &board = machine->board;
    load_files(settings, board.ram, board.at(board.ram.base));
    (create("report.json") << object(machine->report(machine->run()))).flush();
    if (!board.exit_code)
        dump_files(settings, board.ram, board.at(board.ram.base));
    if (std::fflush(stdout) != 0 || std::ferror(stdout))
        throw std::runtime_error("cannot write the console output");
    return 0;
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
