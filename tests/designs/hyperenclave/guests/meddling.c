#include "../../../guests/host/meddler.h"
#include "host/designs/hyperenclave/applications.h"

/* The enclaves that it makes are never run. */
bool meddle(void) {
    static const u64 functions[] = {HYPER_ECREATE, HYPER_EADD,    HYPER_EINIT,      CALL_NOTIFY,
                                    HYPER_BUFFER,  EDGE_EEXIT,    EDGE_EGETKEY,     CALL_CREATE,
                                    CALL_ALLOCATE, CALL_TRANSFER, CALL_RESIZE_POOL, CALL_LOG_FOR};
    u64 function = functions[draw() % COUNT_OF(functions)];
    u64 first = draw() % 2 ? argument() : 1 + draw() % 3;
    u64 flags = PAGE_REGULAR | argument();
    struct sbi_result result =
        monitor_call(function, first, argument(), argument(), argument(), flags);
    if (function == HYPER_ECREATE && !result.error && result.value > 3)
        monitor_call(CALL_DESTROY, result.value);
    tpm_call(argument() % TPM_QUOTE, (union tpm_message *)argument(), argument());
    return !result.error;
}
