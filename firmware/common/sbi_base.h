/* SBI's Base extension, which every implementation has. */
#pragma once

#include "common/abi.h"

#define SBI_BASE 0x10
#define SBI_VERSION (2UL << 24)

enum base_function {
    BASE_VERSION,
    BASE_IMPLEMENTATION,
    BASE_IMPLEMENTATION_VERSION,
    BASE_PROBE,
    BASE_VENDOR,
    BASE_ARCHITECTURE,
    BASE_MACHINE,
};

/* `offered` says whether the caller has the extension that it names, beside this one and ours. Our
 * extension's number stands for the implementation's, and 0 is always a legal id of the machine. */
static inline struct sbi_result base_call(u64 function, u64 named, bool offered) {
    switch (function) {
    case BASE_VERSION: return (struct sbi_result){SBI_OK, SBI_VERSION};
    case BASE_IMPLEMENTATION: return (struct sbi_result){SBI_OK, SBI_ENCLAVE};
    case BASE_PROBE:
        return (struct sbi_result){SBI_OK, offered || named == SBI_BASE || named == SBI_ENCLAVE};
    default: return (struct sbi_result){function <= BASE_MACHINE ? SBI_OK : SBI_NOT_SUPPORTED, 0};
    }
}
