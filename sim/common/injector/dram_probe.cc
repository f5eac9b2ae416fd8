#include "sim/common/injector/dram_probe.h"

namespace teesim {

namespace {

unsigned shift_in_block(u64 address) { return address % sizeof(u128) * 8; }

} // namespace

DramProbe::DramProbe(const Settings &settings, GuestMemory ram, const ProtectionStack &protection,
                     const Encryption *encryption)
    : ram(std::move(ram)), protection(protection), tags(*protection.tags), encryption(encryption),
      line_size(settings.cache.line),
      engine(encryption ? encryption->make_codec(settings) : nullptr) {
    tags.refetch = [this](u64 line, const Tweak &tweak) {
        write_back(line);
        return fetch(line, tweak);
    };
}

u64 DramProbe::read(u64 address) { return block_at(address) >> shift_in_block(address); }

void DramProbe::flip(u64 address, u64 bits) {
    block_at(address) ^= u128{bits} << shift_in_block(address);
    reload(address & -line_size);
}

void DramProbe::record(u64 page) {
    for (u64 offset = 0; offset < page_size; offset += line_size)
        write_back(page + offset);
    recorded = dram;
    recorded_page = page;
}

bool DramProbe::replay(u64 page, bool with_counters) {
    if (!recorded_page)
        return false;
    const u64 source = *recorded_page;
    for (u64 offset = 0; offset < page_size; offset += line_size) {
        write_back(page + offset);
        dram.lines[page + offset] = recorded.lines.at(source + offset);
    }
    if (with_counters)
        dram.nodes = recorded.nodes;
    for (u64 offset = 0; offset < page_size; offset += line_size)
        reload(page + offset);
    return true;
}

u128 &DramProbe::block_at(u64 address) {
    write_back(address & -line_size);
    return dram.lines.at(address & -line_size).blocks[address % line_size / sizeof(u128)];
}

Codec &DramProbe::codec_for(u64 line, const Tweak &tweak) {
    return encryption && encryption->protects(line, tweak) ? *engine : bypass;
}

// A design's own cipher lies between the harts and the engine.
DramProbe::Plaintext DramProbe::plaintext_of(u64 line) const {
    Blocks blocks(line_size / sizeof(u128));
    for (u64 address = line; address < line + line_size; address += sizeof(u64)) {
        const u64 word = protection.to_dram(address, ram.read<u64>(address));
        blocks[(address - line) / sizeof(u128)] |= u128{word} << shift_in_block(address);
    }
    return {blocks, tags.of(line)};
}

// No hart holds a line that has failed its checks.
void DramProbe::write_back(u64 line) {
    const Plaintext plain = plaintext_of(line);
    dram.lines[line].blocks.resize(plain.blocks.size());
    if (plain.tweak.tampered || std::exchange(clean[line], plain) == plain)
        return;
    if (!codec_for(line, plain.tweak).write(dram, line, plain.tweak, plain.blocks))
        mark_tampered(line);
}

bool DramProbe::fetch(u64 line, const Tweak &tweak) {
    const std::optional<Blocks> blocks = codec_for(line, tweak).read(dram, line, tweak);
    if (!blocks)
        return false;
    for (u64 address = line; address < line + line_size; address += sizeof(u64)) {
        const u64 word = (*blocks)[(address - line) / sizeof(u128)] >> shift_in_block(address);
        ram.write(address, protection.from_dram(address, word));
    }
    if (tags.of(line) != tweak)
        tags.retag(line, tweak);
    clean[line] = {*blocks, tweak};
    return true;
}

void DramProbe::reload(u64 line) {
    Tweak own = tags.of(line);
    own.tampered = false;
    if (!fetch(line, own))
        mark_tampered(line);
}

// Each access to it then goes to the engine again.
void DramProbe::mark_tampered(u64 line) {
    Tweak tag = tags.of(line);
    tag.tampered = true;
    tags.retag(line, tag);
}

} // namespace teesim
