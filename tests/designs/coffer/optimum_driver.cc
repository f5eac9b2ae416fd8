// Each line of input is a trace, and each line of output its fewest misses with 1 to 5 slots.
#include <iostream>
#include <iterator>
#include <sstream>

#include "sim/spike/recorders/optimum.h"

int main() {
    using teesim::u32;
    for (std::string line; std::getline(std::cin, line); std::cout << '\n') {
        std::istringstream words(line);
        const std::vector<u32> trace{std::istream_iterator<u32>(words), {}};
        for (const auto misses : teesim::fewest_misses(trace, std::ranges::max(trace) + 1, 5))
            std::cout << misses << ' ';
    }
}
