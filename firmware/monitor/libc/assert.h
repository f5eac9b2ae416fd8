/* For plug-ins, since a freestanding compiler has none. As C requires, it has no include guard. */
#include "monitor/core/support/log.h"

#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...)                                                                                \
    ((__VA_ARGS__) ? (void)0                                                                       \
                   : monitor_panic("%s:%lu: assertion failed: %s", __FILE_NAME__, (u64)__LINE__,   \
                                   #__VA_ARGS__))
#endif
