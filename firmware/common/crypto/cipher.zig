//! Zig's AES-128-GCM, for C. crypto.h describes it.
const std = @import("std");
const Gcm = std.crypto.aead.aes_gcm.Aes128Gcm;

// Plain tables, as side channels are outside every design's threat model.
pub const std_options: std.Options = .{ .side_channels_mitigations = .none };

export fn gcm_encrypt(bytes: [*]u8, size: usize, key: *const [16]u8, nonce: *const [12]u8, tag: *[16]u8) void {
    Gcm.encrypt(bytes[0..size], tag, bytes[0..size], "", nonce.*, key.*);
}

export fn gcm_decrypt(bytes: [*]u8, size: usize, key: *const [16]u8, nonce: *const [12]u8, tag: *const [16]u8) bool {
    Gcm.decrypt(bytes[0..size], bytes[0..size], tag.*, "", nonce.*, key.*) catch return false;
    return true;
}
