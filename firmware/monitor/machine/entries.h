/* Loads PMP's registers, or any that are laid out alike. A CSR's number is part of the instruction,
 * so each entry needs an instruction of its own. */
#pragma once

#define PMPCFG0 0x3a0
#define PMPADDR0 0x3b0

#define EIGHT(action, high, ...)                                                                   \
    action((high) + 7, __VA_ARGS__) action((high) + 6, __VA_ARGS__)                                \
        action((high) + 5, __VA_ARGS__) action((high) + 4, __VA_ARGS__)                            \
            action((high) + 3, __VA_ARGS__) action((high) + 2, __VA_ARGS__)                        \
                action((high) + 1, __VA_ARGS__) action(high, __VA_ARGS__)
#define EVERY_ENTRY(action, ...)                                                                   \
    EIGHT(action, 56, __VA_ARGS__)                                                                 \
    EIGHT(action, 48, __VA_ARGS__)                                                                 \
    EIGHT(action, 40, __VA_ARGS__)                                                                 \
    EIGHT(action, 32, __VA_ARGS__)                                                                 \
    EIGHT(action, 24, __VA_ARGS__)                                                                 \
    EIGHT(action, 16, __VA_ARGS__) EIGHT(action, 8, __VA_ARGS__) EIGHT(action, 0, __VA_ARGS__)

#define WRITE_ONE(index, first_csr, stride, values)                                                \
    case (index) + 1:                                                                              \
        __asm__ volatile("csrw %0, %1" ::"i"((first_csr) + (stride) * (index)),                    \
                         "r"((values)[index])                                                      \
                         : "memory");                                                              \
        [[fallthrough]];

/* Of a struct pmp_image: the addresses that it uses, and the configurations of all `entries`. */
#define WRITE_ADDRESSES(image, first_csr)                                                          \
    switch ((image)->used) {                                                                       \
        EVERY_ENTRY(WRITE_ONE, first_csr, 1, (image)->addresses)                                   \
    default: break;                                                                                \
    }
#define WRITE_CONFIGS(image, entries, first_csr)                                                   \
    switch (((entries) + 7) / 8) {                                                                 \
        EIGHT(WRITE_ONE, 0, first_csr, 2, (image)->configs)                                        \
    default: break;                                                                                \
    }

#define REPLACE_BITS(index, first_csr, mask, bits)                                                 \
    case index:                                                                                    \
        csr_write((first_csr) + 2 * (index),                                                       \
                  (csr_read((first_csr) + 2 * (index)) & ~(mask)) | (bits));                       \
        break;
#define WRITE_ADDRESS(index, first_csr, address)                                                   \
    case index: csr_write((first_csr) + (index), address); break;

/* One entry, by a number that is known only at run time. It shares a register with seven others. */
#define WRITE_ENTRY(first_config, first_address, entry, address, config)                           \
    {                                                                                              \
        u64 new_address = (address), shift = (entry) % 8 * 8UL, bits = (u64)(config) << shift;     \
        switch (entry) {                                                                           \
            EVERY_ENTRY(WRITE_ADDRESS, first_address, new_address)                                 \
        default: break;                                                                            \
        }                                                                                          \
        switch ((entry) / 8) {                                                                     \
            EIGHT(REPLACE_BITS, 0, first_config, 0xffUL << shift, bits)                            \
        default: break;                                                                            \
        }                                                                                          \
    }
