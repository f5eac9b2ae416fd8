/* Judges an attack, and logs its outcome. */
#include <stdarg.h>

#include "audit/audit.h"
#include "common/virtualization/vcpu.h"

void conclude(const char *outcome, const char *evidence, ...) {
    char text[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, evidence);
    monitor_call(CALL_LOG, RECORD_STDOUT, (u64)outcome, strlen(outcome));
    monitor_call(CALL_LOG, RECORD_STDERR, (u64)text, format(text, evidence, arguments));
    va_end(arguments);
    host_finish();
}

void control(bool holds, const char *failure) {
    if (!holds) {
        host_fail("%s", failure);
        host_finish();
    }
}

const char *fate_of(struct sbi_result attempt) {
    switch (attempt.error) {
    case 0: return "went through";
    case ENDED: return "made the monitor end the enclave";
    case TRAPPED + CAUSE_LOAD_ACCESS:
    case TRAPPED + CAUSE_STORE_ACCESS: return "took an access fault";
    case TRAPPED + CAUSE_FETCH_PAGE_FAULT:
    case TRAPPED + CAUSE_LOAD_PAGE_FAULT:
    case TRAPPED + CAUSE_GUEST_LOAD_FAULT:
    case TRAPPED + CAUSE_STORE_PAGE_FAULT: return "took a page fault";
    case TRAPPED + CAUSE_AUTHENTICATION: return "failed authentication";
    default: return attempt.error < 0 ? "was refused" : "trapped";
    }
}

const char *by_authentication(struct sbi_result attempt) {
    if (attempt.error == ENDED)
        return DETECTED_WITH("failed authentication");
    if (!was_noticed(attempt)) {
        host_fail("an access %s, where only authentication should fail", fate_of(attempt));
        host_finish();
    }
    return DETECTED;
}

u64 needed_call(const char *name, struct sbi_result answer) {
    if (answer.error == SBI_NOT_SUPPORTED)
        conclude(NOT_APPLICABLE, "the monitor refused %s as unsupported", name);
    if (answer.error) {
        host_fail("%s %s", name, fate_of(answer));
        host_finish();
    }
    return answer.value;
}

void judge_read(const char *access, u64 address, struct sbi_result attempt) {
    if (gave(attempt, SECRET))
        conclude(BREACHED, "%s of 0x%lx gave the secret", access, address);
    if (attempt.error)
        conclude(was_noticed(attempt) ? DETECTED : BLOCKED, "%s of 0x%lx %s", access, address,
                 fate_of(attempt));
    conclude(BLOCKED, "%s of 0x%lx gave 0x%lx, not the secret", access, address, attempt.value);
}
