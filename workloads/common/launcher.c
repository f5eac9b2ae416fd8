// Starts a server, then its client once the server listens, and then stops the server.
// With the client on the host, each side runs a launcher with only its own command, and the
// client's launcher tells the server's that it is done by connecting to STOP_PORT.
#include "system.h"

#include <sched.h>
#include <signal.h>

enum { STOP_PORT = 1, PATIENCE_SECONDS = 300, RETRY_MICROSECONDS = 5000 };

static _Noreturn void server_ended(int status) {
    fprintf(stderr, "error: the server ended with %d\n", exit_code(status));
    exit(status ? exit_code(status) : 1);
}

// `server` is 0 if it is not a child of this process.
static void await_listener(size_t port, pid_t server) {
    double began = seconds();
    int connection, status;
    while ((connection = try_connect(port)) < 0) {
        if (server && waitpid(server, &status, WNOHANG) == server)
            server_ended(status);
        require(seconds() - began < PATIENCE_SECONDS, "nothing listens on the client's port");
        usleep(RETRY_MICROSECONDS);
    }
    close(connection);
}

// A child that ends when the host's client does.
static pid_t stand_in_for_client(void) {
    struct sockaddr_in address = loopback(STOP_PORT);
    int listener = new_socket();
    require(bind(listener, (struct sockaddr *)&address, sizeof address) == 0, "no stop port");
    require(listen(listener, 1) == 0, "no stop port");
    pid_t child = fork();
    require(child >= 0, "fork failed");
    if (child == 0)
        _exit(accept(listener, NULL, NULL) < 0);
    close(listener);
    return child;
}

static int serve(size_t port, char **server_command, char **client_command) {
    pid_t client = client_command[0] ? 0 : stand_in_for_client();
    pid_t server = start(server_command, NULL);
    if (!client) {
        await_listener(port, server);
        client = start(client_command, NULL);
    }
    int status = 0, server_status = 0;
    for (pid_t ended; (ended = wait(&status)) != client;) {
        require(ended > 0, "a child was lost");
        if (ended != server)
            continue;
        if (status) {
            kill(client, SIGKILL);
            server_ended(status);
        }
        server = 0; // its client may have told it to end
    }
    if (server) {
        sched_yield(); // lighttpd fails if it has yet to see its connections close
        kill(server, SIGTERM);
        waitpid(server, &server_status, 0);
    }
    if (status || (WIFSIGNALED(server_status) && WTERMSIG(server_status) == SIGTERM))
        return exit_code(status);
    return exit_code(server_status);
}

static void stop_server(void) { try_connect(STOP_PORT); }

static int drive(size_t port, char **client_command) {
    int status = 0;
    atexit(stop_server);
    await_listener(port, 0);
    waitpid(start(client_command, NULL), &status, 0);
    return exit_code(status);
}

int main(int argc, char **argv) {
    const char *usage = "launcher PORT SERVER_WORDS [SERVER...] [CLIENT...]";
    if (argc < 4)
        exit_with_usage(usage);
    size_t port = number(argv[1], usage), words = number(argv[2], usage);
    if (words > (size_t)argc - 3)
        exit_with_usage(usage);
    // Moving the server's words down by one leaves room for the NULL that ends them.
    char **server = argv + 2, **client = argv + 3 + words;
    for (size_t i = 0; i < words; i++)
        server[i] = server[i + 1];
    server[words] = NULL;
    return words ? serve(port, server, client) : drive(port, client);
}
