// The encryption engines: what each access takes, and what each notices of a change to DRAM.
#include "models/memory/encryption/scheme.h"
#include "tests/models/units/machine.h"

namespace teesim {

namespace {

// 4,096 blocks under 8 roots and nodes of 8, which makes 3 levels.
constexpr u64 protected_blocks = 4096, tree_levels = 3;
constexpr u64 start_cycles = 5, word_cycles = 10, tag_cycles = 4;
constexpr u64 cipher_cycles = start_cycles + line_size / 16 * word_cycles + tag_cycles;

Settings with_cipher() {
    Settings settings = small_machine();
    settings.mee.word = 16;
    settings.mee.rounds_per_cycle = 2;
    settings.mee.start_rounds = 2 * start_cycles;
    settings.mee.rounds = 2 * word_cycles - 1; // rounded up
    settings.mee.tag_rounds = 2 * tag_cycles;
    settings.mee.cores = settings.mee.cache_ways = 1;
    settings.mee.tag = settings.mee.arity = settings.mee.roots = 8;
    settings.mee.cache_entries = 8192;
    settings.mee.checks_tags = settings.mee.checks_counters = true;
    return settings;
}

struct EngineOverDram {
    explicit EngineOverDram(const std::string &name)
        : scheme(Schemes::make(name, settings, dram, protected_blocks)) {}

    const Settings settings = with_cipher();
    Dram dram{settings};
    const std::unique_ptr<Scheme> scheme;
    const std::unique_ptr<Codec> codec = scheme->make_codec(settings);
};

} // namespace

TEST_CASE("cipher cores: jobs take turns on as many cores as there are") {
    CHECK(Cores(1).run(0, 40, 8) == 8 * 40);
    CHECK(Cores(4).run(0, 40, 8) == 7 * 40 / 4 + 40);
}

TEST_CASE("xts: a read hides the enciphering of its address behind DRAM") {
    const EngineOverDram xts("xts");
    CHECK(xts.scheme->read(0, 0) == dram_latency + cipher_cycles - start_cycles);
    CHECK(xts.scheme->write(0, 1000, false) == 1000 + cipher_cycles);
}

TEST_CASE("xts: a flipped bit garbles its own block and goes unnoticed") {
    const EngineOverDram xts("xts");
    DramImage image;
    xts.codec->write(image, ram_base, {}, {1, 1});
    Blocks &stored = image.lines[ram_base].blocks;
    CHECK((stored[0] != stored[1]));
    stored[0] ^= 1;
    const Blocks plain = xts.codec->read(image, ram_base, {}).value_or(Blocks{1, 0});
    CHECK((plain[0] > 1 && plain[1] == 1));
}

TEST_CASE("counter-tree: a cold read checks each level and a warm one only the tag") {
    const EngineOverDram tree("counter-tree");
    CHECK(tree.scheme->read(0, 0) == dram_latency + (tree_levels + 1) * cipher_cycles);
    CHECK(counter_of(*tree.scheme, "mee.metadata_reads") == tree_levels + 1);
    CHECK(tree.scheme->read(1, 1000) == 1000 + dram_latency + tag_cycles);
}

TEST_CASE("tec-tree: a read deciphers its path in turn and a write rewrites all of it") {
    const EngineOverDram tree("tec-tree"); // a node's 8 counters are as long as a line
    CHECK(tree.scheme->read(0, 0) == dram_latency + (tree_levels + 1) * cipher_cycles);
    CHECK(tree.scheme->read(0, 1000) == 1000 + dram_latency + cipher_cycles);
    tree.scheme->write(0, 2000, true);
    CHECK(counter_of(tree.dram, "dram.writes") == tree_levels + 1);
}

TEST_CASE("trees: the metadata is a tag for each block and the nodes above them") {
    Counters sizes;
    EngineOverDram("counter-tree").scheme->describe(sizes);
    CHECK(sizes["mee.levels"] == tree_levels);
    CHECK(sizes["mee.metadata_bytes"] == 8 * protected_blocks + (512 + 64 + 8) * line_size);
}

TEST_CASE("trees: a flipped bit or another tweak or a replay fails the check") {
    for (const char *name : {"counter-tree", "tec-tree"}) {
        const EngineOverDram tree(name);
        DramImage image;
        tree.codec->write(image, ram_base, {}, {1});
        const DramImage earlier = image;
        tree.codec->write(image, ram_base, {}, {2});
        CHECK((tree.codec->read(image, ram_base, {}) == Blocks{2}));
        CHECK(!tree.codec->read(image, ram_base, {.session = 1}));
        CHECK(!tree.codec->read(earlier, ram_base, {}));
        image.lines[ram_base].blocks[0] ^= 1;
        CHECK(!tree.codec->read(image, ram_base, {}));
    }
}

} // namespace teesim
