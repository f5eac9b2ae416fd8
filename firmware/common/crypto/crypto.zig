//! Zig's SHA-256 and ECDSA P-256, for C. crypto.h describes them.
const std = @import("std");
const Sha256 = std.crypto.hash.sha2.Sha256;
const Ecdsa = std.crypto.sign.ecdsa.EcdsaP256Sha256;

comptime {
    std.debug.assert(@sizeOf(Sha256) <= 128 and @alignOf(Sha256) <= 16);
}

export fn sha256_begin(state: *anyopaque) void {
    hasher(state).* = Sha256.init(.{});
}

export fn sha256_add(state: *anyopaque, bytes: [*]const u8, size: usize) void {
    hasher(state).update(bytes[0..size]);
}

export fn sha256_end(state: *anyopaque, digest: *[32]u8) void {
    hasher(state).final(digest);
}

fn hasher(state: *anyopaque) *Sha256 {
    return @ptrCast(@alignCast(state));
}

export fn ecdsa_verify(key: *const [64]u8, digest: *const [32]u8, signature: *const [64]u8) bool {
    const public = Ecdsa.PublicKey.fromSec1(&([1]u8{4} ++ key.*)) catch return false;
    Ecdsa.Signature.fromBytes(signature.*).verifyPrehashed(digest.*, public) catch return false;
    return true;
}

export fn ecdsa_public_key(secret: *const [32]u8, key: *[64]u8) bool {
    const pair = Ecdsa.KeyPair.fromSecretKey(.{ .bytes = secret.* }) catch return false;
    key.* = pair.public_key.toUncompressedSec1()[1..].*;
    return true;
}

export fn ecdsa_sign(secret: *const [32]u8, digest: *const [32]u8, signature: *[64]u8) bool {
    const pair = Ecdsa.KeyPair{ .secret_key = .{ .bytes = secret.* }, .public_key = undefined };
    signature.* = (pair.signPrehashed(digest.*, null) catch return false).toBytes();
    return true;
}
