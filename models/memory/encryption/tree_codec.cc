// Counter mode, with a tag over each line's address, counter, tweak and ciphertext. A node's tag
// binds its counters to its own counter, and so at last to a root that no attacker reaches.
#include "models/memory/encryption/tree.h"

namespace teesim {

namespace {

class TreeCodec final : public Codec, TreeShape {
public:
    explicit TreeCodec(const Settings &settings)
        : TreeShape(settings, settings.boot.ram_size / settings.cache.line),
          ram_base(settings.boot.ram_base), line_size(settings.cache.line),
          unkept_tag_bits(8 * (sizeof(u128) - settings.mee.tag)),
          checks_tags(settings.mee.checks_tags), checks_counters(settings.mee.checks_counters),
          data_key(settings, EngineKey::ForData), line_key(settings, EngineKey::ForLineTags),
          node_key(settings, EngineKey::ForNodeTags) {}

    // The path is checked first, or else a replayed node would get a fresh tag.
    bool write(DramImage &dram, u64 address, const Tweak &tweak, Blocks plain) override {
        if (!verified(dram, leaf_of(address)))
            return false;
        const u64 count = advance(dram, leaf_of(address));
        const Blocks cipher = padded(address, count, tweak, std::move(plain));
        dram.lines[address] = {cipher, line_tag(address, count, tweak, cipher)};
        return true;
    }

    std::optional<Blocks> read(const DramImage &dram, u64 address,
                               const Tweak &tweak) const override {
        const std::optional<u64> count = verified(dram, leaf_of(address));
        const auto &[cipher, tag] = dram.lines.at(address);
        if (!count || (checks_tags && tag != line_tag(address, *count, tweak, cipher)))
            return std::nullopt;
        return padded(address, *count, tweak, cipher);
    }

private:
    u64 leaf_of(u64 address) const { return first_leaf + (address - ram_base) / line_size; }
    u64 slot_of(u64 counter) const { return (counter - roots) & low_bits(arity_shift); }

    Blocks padded(u64 address, u64 count, const Tweak &tweak, Blocks blocks) const {
        for (u64 index = 0; index < blocks.size(); ++index)
            blocks[index] ^= data_key.mac(address + index * sizeof(u128), count, tweak);
        return blocks;
    }

    u128 line_tag(u64 address, u64 count, const Tweak &tweak, const Blocks &cipher) const {
        return line_key.mac(address, count, tweak, cipher) >> unkept_tag_bits;
    }

    u128 node_tag(u64 number, u64 count, const Blocks &counts) const {
        return node_key.mac(number, count, {}, counts) >> unkept_tag_bits;
    }

    // One that was never written is as the engine left it at reset.
    DramImage::Tagged node_in(const DramImage &dram, u64 number) const {
        if (dram.nodes.contains(number))
            return dram.nodes.at(number);
        const Blocks zeroes(u64{1} << arity_shift);
        return {zeroes, node_tag(number, 0, zeroes)};
    }

    // A counter's value, unless a node between it and its root is not the latest.
    std::optional<u64> verified(const DramImage &dram, u64 counter) const {
        if (is_root(counter))
            return on_chip.contains(counter) ? on_chip.at(counter) : 0;
        const u64 number = node_holding(counter);
        const std::optional<u64> above = verified(dram, number);
        const auto [counts, tag] = node_in(dram, number);
        if (!above || (checks_counters && tag != node_tag(number, *above, counts)))
            return std::nullopt;
        return counts[slot_of(counter)];
    }

    // Moves a counter on, with all above it, and gives its new value.
    u64 advance(DramImage &dram, u64 counter) {
        if (is_root(counter))
            return ++on_chip[counter];
        const u64 number = node_holding(counter);
        Blocks counts = node_in(dram, number).blocks;
        const u64 count = ++counts[slot_of(counter)];
        const u128 tag = node_tag(number, advance(dram, number), counts);
        dram.nodes[number] = {counts, tag};
        return count;
    }

    const u64 ram_base, line_size, unkept_tag_bits;
    const bool checks_tags, checks_counters;
    const EngineKey data_key, line_key, node_key;
    std::map<u64, u64> on_chip;
};

} // namespace

std::unique_ptr<Codec> Tree::make_codec(const Settings &settings) const {
    return std::make_unique<TreeCodec>(settings);
}

} // namespace teesim
