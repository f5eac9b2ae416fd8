/* A client with no port is its enclave's application, and enters the first thread itself. It
 * forwards each stop that is not its own business; see teesim/edge_linux.h. */
#include <poll.h>
#include <sys/personality.h>
#include <sys/syscall.h>

#include "teesim/edge_linux.h"

#include "host/designs/hyperenclave/linux/applications.h"

#include "common/settings.h"

/* Without randomisation, Linux puts nothing of the client's at EDGE_BUFFER. */
void await_caller(struct application *application) {
    personality(ADDR_NO_RANDOMIZE);
    application->listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    require(application->listener >= 0 &&
                !bind(application->listener, (void *)&EDGE_DRIVER, sizeof EDGE_DRIVER) &&
                !listen(application->listener, 1),
            "the driver's socket");
}

static _Noreturn void abandon(struct application *application) {
    log_failure("enclave %lu waits for an ECALL, and has no application left", application->id);
    close_streams(application);
    finish_clients();
    finish();
}

static void accept_caller(struct application *application) {
    if (!application->listener)
        abandon(application);
    int ended = (int)syscall(SYS_pidfd_open, id_of_client(application->id), 0);
    struct pollfd either[] = {{application->listener, POLLIN, 0}, {ended, POLLIN, 0}};
    poll(either, COUNT_OF(either), -1);
    close(ended);
    if (!either[0].revents)
        abandon(application);
    application->caller = accept4(application->listener, NULL, NULL, SOCK_CLOEXEC);
    struct edge_buffer buffer = {(u64)application->buffer, settings.hyperenclave.buffer};
    send(application->caller, &buffer, sizeof buffer, MSG_NOSIGNAL);
}

/* It gives each stop of the core's to the launcher, and answers once that has been dealt with. */
struct sbi_result serve_caller(struct application *application) {
    if (!application->caller)
        accept_caller(application);
    for (struct edge_answer stop;;) {
        if (application->owes_answer)
            send(application->caller, &(struct edge_answer){0, application->next[0]}, sizeof stop,
                 MSG_NOSIGNAL);
        if (recv(application->caller, &stop, sizeof stop, 0) != sizeof stop)
            abandon(application);
        application->owes_answer = true;
        attend(application, 0, stop.value);
        if (stop.error || (u8)stop.value != STOP_ASKING)
            return (struct sbi_result){stop.error, stop.value};
    }
}

void dismiss_caller(struct application *application) {
    if (application->listener)
        close(application->listener);
    if (application->caller)
        close(application->caller);
}
