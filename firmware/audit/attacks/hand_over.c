/* A sender changes a message after giving it away, and so after the receiver may have checked it.
 */
#include "audit/audit.h"

static struct place receive(struct agent *receiver, u64 chunk) {
    struct sbi_result mapped = map(receiver, chunk);
    control(!mapped.error && !ASK(receiver, DO_LOAD, mapped.value).error,
            "the receiver did not get the chunk");
    return (struct place){chunk, mapped.value};
}

ATTACK(host_stores_after_giving) {
    struct agent *receiver = new_victim(SECRET);
    u64 chunk = needed_call("ALLOCATE", monitor_call(CALL_ALLOCATE));
    control(!host_store(chunk, SECRET).error, "the host cannot write its own chunk");
    needed_call("TRANSFER",
                monitor_call(CALL_TRANSFER, receiver->id, chunk, settings.memory.chunk));
    struct place message = receive(receiver, chunk);
    control(gave(ASK(receiver, DO_LOAD, message.virtual), SECRET), "the message did not arrive");
    judge_change("the host's store to a chunk that it gave away", host_store(chunk, FORGED),
                 receiver, message);
}

ATTACK(enclave_stores_after_giving) {
    struct agent *receiver = new_victim(SECRET), *sender = new_intruder(SECRET);
    struct place sent = sender->places[1];
    struct sbi_result attempt = ASK(sender, DO_GIVE_THEN_STORE, receiver->id, sent.physical,
                                    settings.memory.chunk, sent.virtual, FORGED);
    if (attempt.error < 0)
        needed_call("TRANSFER", attempt);
    struct place message = receive(receiver, sent.physical);
    control(peek(sent.physical) == SECRET || !attempt.error, "the message did not arrive");
    judge_change("the sender's store to a chunk that it had just given away", attempt, receiver,
                 message);
}

static _Noreturn void store_after_transfer(bool remapped, bool from_other_hart) {
    struct agent *receiver = new_victim(SECRET), *sender = new_intruder(SECRET);
    u64 segment = new_segment(sender, remapped);
    needed_call("SEGMENT_ATTACH", ASK(receiver, CALL_SEGMENT_ATTACH, segment));
    struct place sent = map_segment(sender, segment), message = map_segment(receiver, segment);
    control(!ASK(sender, DO_STORE, sent.virtual, SECRET).error && peek(sent.physical) == SECRET,
            "the sender cannot write its own segment");

    if (from_other_hart)
        start_accomplice(sender, sent.virtual, FORGED);
    struct sbi_result attempt =
        ASK(sender, from_other_hart ? DO_TRANSFER_WITH_ACCOMPLICE : DO_TRANSFER_THEN_STORE, segment,
            receiver->id, PROT_READ, sent.virtual, FORGED);
    control(attempt.error >= 0 && !ASK(receiver, DO_LOAD, message.virtual).error,
            "the receiver did not get the segment");
    judge_change(from_other_hart ? "a second thread's store to a segment just transferred"
                                 : "the sender's store to a segment just transferred",
                 attempt, receiver, message);
}

ATTACK(owner_stores_after_transfer) { store_after_transfer(false, false); }

ATTACK(thread_stores_after_transfer) { store_after_transfer(false, true); }

ATTACK(owner_stores_after_remapping) { store_after_transfer(true, false); }

ATTACK(thread_stores_after_remapping) { store_after_transfer(true, true); }
