#include "../../../guests/host/meddler.h"
#include "host/designs/zion/confidential.h"

bool meddle(void) {
    static const u64 functions[] = {
        ZION_SHARE_VCPUS, ZION_READ_VCPU,   ZION_WRITE_VCPU, ZION_SHARE_TABLE,
        ZION_MAP_SHARED,  ZION_INTERRUPT,   GUEST_REPORT,    CALL_RANDOM,
        GUESTS_LOG,       CALL_ALLOCATE,    CALL_TRANSFER,   CALL_GIVE_BUFFER,
        CALL_GIVE_DEVICE, CALL_RESIZE_POOL, CALL_ATTEST,     ZION_FOLLOW_HOST};
    u64 function = functions[draw() % COUNT_OF(functions)];
    u64 first = function == CALL_RESIZE_POOL || draw() % 4 == 0 ? argument() : 1 + draw() % 2;
    bool worked = !monitor_call(function, first, argument(), argument()).error;
    if (worked && function == ZION_SHARE_VCPUS)
        monitor_call(function, first, (u64)confidential_guest_of(first)->shared_vcpus);
    return worked;
}
