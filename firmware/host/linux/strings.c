/* For boot_info.c. The rest of common/string.c is in the C library. */
#include <string.h>

#include "common/base.h"

bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}
