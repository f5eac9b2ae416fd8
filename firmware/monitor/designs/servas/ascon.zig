//! Zig's Ascon-AEAD128, for C and for the harness. keys.h describes it.
const Ascon = @import("std").crypto.aead.ascon.AsconAead128;

export fn ascon_encrypt(bytes: [*]u8, size: usize, associated: [*]const u8, associated_size: usize, key: *const [16]u8, nonce: *const [16]u8, tag: *[16]u8) void {
    Ascon.encrypt(bytes[0..size], tag, bytes[0..size], associated[0..associated_size], nonce.*, key.*);
}

export fn ascon_decrypt(bytes: [*]u8, size: usize, associated: [*]const u8, associated_size: usize, key: *const [16]u8, nonce: *const [16]u8, tag: *const [16]u8) bool {
    Ascon.decrypt(bytes[0..size], bytes[0..size], tag.*, associated[0..associated_size], nonce.*, key.*) catch return false;
    return true;
}
