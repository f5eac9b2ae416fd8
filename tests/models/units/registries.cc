// Choosing a model by its name.
#include <filesystem>
#include <set>

#include "models/memory/hierarchy.h"
#include "models/protection/spmp.h"
#include "tests/models/units/machine.h"

namespace teesim {

namespace {

// As the harness finds them. The tests run at the top of the tree.
std::string names_of_files_in(const std::string &folder) {
    std::set<std::string> names;
    for (const auto &file : std::filesystem::directory_iterator("models/" + folder))
        if (file.path().extension() == ".cc")
            names.insert(file.path().stem());
    std::string listed;
    for (const std::string &name : names)
        listed += (listed.empty() ? "" : ", ") + name;
    std::ranges::replace(listed, '_', '-');
    return listed;
}

} // namespace

TEST_CASE("registries: each file in a kind's folder registers the name that it has") {
    CHECK(ReplacementPolicies::names() == names_of_files_in("memory/replacement"));
    CHECK(Prefetchers::names() == names_of_files_in("memory/prefetchers"));
    CHECK(Schemes::names() == names_of_files_in("memory/encryption/engines"));
    CHECK(SpmpVariants::names() == names_of_files_in("protection/spmp"));
}

TEST_CASE("registries: an unknown name is an error that lists the known ones") {
    const auto refusal = [](const std::string &known) {
        return "no model is called typo; choose from " + known;
    };
    Settings settings = small_machine();
    settings.spmp.entries = settings.l1i.prefetch_lines = 1;
    settings.spmp.variant = settings.l1d.replacement = settings.l1i.prefetcher = "typo";
    SharedLevels shared(settings);
    const Clock clock;
    CHECK_THROWS_WITH(Spmp::make(settings), refusal(SpmpVariants::names()).c_str());
    CHECK_THROWS_WITH(FirstLevel(settings, settings.l1d, shared, clock),
                      refusal(ReplacementPolicies::names()).c_str());
    CHECK_THROWS_WITH(FirstLevel(settings, settings.l1i, shared, clock),
                      refusal(Prefetchers::names()).c_str());
    settings.mee.engine = "typo";
    CHECK_THROWS_WITH(SharedLevels{settings}, refusal(Schemes::names()).c_str());
}

} // namespace teesim
