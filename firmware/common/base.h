/* Types and helpers for all firmware.
 *
 * common/ has what two or more of the monitor, the host and the runtime share. It includes only
 * itself and include/teesim/. Its parts:
 *
 *     crypto/          hashes, signatures and a cipher
 *     messages/        rings and their messages
 *     paging/          page tables of both stages, and the calls that edit them
 *     virtualization/  guests, and how a monitor in HS-mode starts
 *     designs/NAME/    for that design's own code alone */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Nothing is linked dynamically, so no address needs a table, which would need relocating first. */
#pragma GCC visibility push(hidden)

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;

#define PAGE_SIZE 0x1000UL
#define MEGAPAGE_SIZE 0x200000UL
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member) ((type *)((u8 *)(pointer) - offsetof(type, member)))

static inline u64 min(u64 a, u64 b) { return a < b ? a : b; }
static inline u64 max(u64 a, u64 b) { return a > b ? a : b; }
static inline u64 align_down(u64 value, u64 size) { return value & -size; }
static inline u64 align_up(u64 value, u64 size) { return align_down(value + size - 1, size); }
/* How much of a range lies in its first page, and so is contiguous in physical memory. */
static inline u64 in_one_page(u64 address, u64 size) {
    return min(size, PAGE_SIZE - address % PAGE_SIZE);
}
static inline bool is_power_of_two(u64 value) { return value && !(value & (value - 1)); }

/* Whether [address, address + size) lies in [base, end), with no overflow on hostile values. */
static inline bool within(u64 address, u64 size, u64 base, u64 end) {
    return address >= base && address <= end && size <= end - address;
}

/* SplitMix64, for choices that follow `seed`. It is not for keys. */
static inline u64 next_random(u64 *state) {
    u64 value = *state += 0x9e3779b97f4a7c15;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

/* NOLINTBEGIN(readability-redundant-declaration): only Linux's launcher has a C library */
void *memcpy(void *to, const void *from, size_t size);
void *memmove(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);
int memcmp(const void *one, const void *other, size_t size);
size_t strlen(const char *text);
/* NOLINTEND(readability-redundant-declaration) */
bool starts_with(const char *text, const char *prefix);

/* The one way in which pages are cleared, whether fresh or scrubbed, in every design. */
void zero_pages(u64 address, u64 size);

/* Knows %s, and %lu and %lx for u64. Cuts the text to fit, and gives its length. */
#define MESSAGE_SIZE 200
u64 format(char text[MESSAGE_SIZE], const char *pattern, __builtin_va_list arguments);
