/* Decodes a load or store that has trapped, for firmware that carries it out instead. */
#pragma once

#include "common/riscv.h"

struct access {
    u8 size;   /* in bytes; 0 if the instruction is no load or store */
    u8 length; /* of the instruction */
    u8 reg;
    bool stores, floating, zero_extends;
};

static inline struct access decode_full_access(u32 bits) {
    enum { LOAD = 0x03, FLOATING = 0x04, STORE = 0x20 };
    bool stores = bits & STORE;
    if ((bits & 0x7f & ~(FLOATING | STORE)) != LOAD)
        return (struct access){0};
    return (struct access){
        1 << (bits >> 12 & 3), 4, bits >> (stores ? 20 : 7) & 31, stores, bits & FLOATING,
        bits >> 14 & 1};
}

/* Quadrant 0 names one of eight registers, and quadrant 2, whose base is sp, any. */
static inline struct access decode_compressed_access(u16 bits) {
    enum { OTHER, FP_DOUBLE, WORD, DOUBLE } kind = bits >> 13 & 3;
    bool stores = bits >> 15;
    if (kind == OTHER || bits & 1)
        return (struct access){0};
    u8 reg = bits & 2 ? bits >> (stores ? 2 : 7) & 31 : 8 + (bits >> 2 & 7);
    return (struct access){kind == WORD ? 4 : 8, 2, reg, stores, kind == FP_DOUBLE, false};
}

static inline bool is_compressed(u32 bits) { return bits % 4 != 3; }

static inline struct access decode_access(u32 bits) {
    return is_compressed(bits) ? decode_compressed_access(bits) : decode_full_access(bits);
}

/* Of any load, store or atomic. */
static inline u8 base_register(u32 bits) {
    enum { SP = 2 };
    return !is_compressed(bits) ? bits >> 15 & 31 : bits & 2 ? SP : 8 + (bits >> 7 & 7);
}

/* All that an emulated device takes. */
static inline bool moves_integer(struct access access) { return access.size && !access.floating; }

static inline u64 cut_to_size(struct access access, u64 value) {
    return value & ~0UL >> (64 - 8 * access.size);
}

/* An integer access as htinst gives it: in full, with no address, and bit 1 clear if compressed. */
static inline u32 transformed(struct access access) {
    u32 kind = __builtin_ctz(access.size) | access.zero_extends << 2;
    return (access.stores ? access.reg << 20 | 0x21 : access.reg << 7 | 0x01) | kind << 12 |
           (access.length == 4) << 1;
}

static inline struct access decode_transformed(u32 bits) { return decode_full_access(bits | 2); }

/* The whole register, if this is a store of an integer one; or else 0. */
static inline u64 stored_integer(const struct frame *frame, struct access access) {
    return access.stores && access.reg ? ((const u64 *)frame)[access.reg] : 0;
}

/* Steps past the instruction. A load of an integer gets `loaded`, which has only access.size bytes.
 */
static inline void finish_access(struct frame *frame, struct access access, u64 loaded) {
    unsigned unused = 64 - 8 * access.size;
    if (!access.stores && !access.floating && access.reg)
        ((u64 *)frame)[access.reg] =
            access.zero_extends ? loaded : (u64)((long)(loaded << unused) >> unused);
    frame->pc += access.length;
}
