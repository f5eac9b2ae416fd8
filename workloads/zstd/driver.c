// Has zstd compress a file of seeded text and decompress it, and compares the two.
#include "../common/system.h"

static double seconds_to_run(char *const command[]) {
    double began = seconds();
    free(output_of(command));
    return seconds() - began;
}

// The time that zstd takes over `input`, less the time that it takes over `empty`.
static double convert(char *mode, char *empty, char *input, char *empty_output, char *output) {
    char *command[] = {"/usr/bin/zstd", "-qf", "--ultra", "--single-thread",
                       "--no-asyncio",  mode,  empty,     "-o",
                       empty_output,    NULL};
    seconds_to_run(command); // the first run also loads its files
    double start_up = seconds_to_run(command);
    command[6] = input, command[8] = output;
    double elapsed = seconds_to_run(command) - start_up;
    require(elapsed > 0, "the work was too short to time");
    return elapsed;
}

int main(int argc, char **argv) {
    const char *usage = "zstd BYTES LEVEL SEED";
    if (argc != 4)
        exit_with_usage(usage);
    size_t size = number(argv[1], usage), packed_size, unpacked_size;
    char level[24], *text = seeded_text(size, number(argv[3], usage));
    snprintf(level, sizeof level, "-%zu", number(argv[2], usage));
    write_file("/tmp/empty", text, 0);
    write_file("/tmp/text", text, size);

    double packing = convert(level, "/tmp/empty", "/tmp/text", "/tmp/empty.zst", "/tmp/text.zst");
    double unpacking = convert("-d", "/tmp/empty.zst", "/tmp/text.zst", "/tmp/empty", "/tmp/again");
    free(contents_of("/tmp/text.zst", &packed_size));
    char *unpacked = contents_of("/tmp/again", &unpacked_size);
    require(packed_size < size, "the text did not shrink");
    require(unpacked_size == size && !memcmp(unpacked, text, size), "the text came back changed");

    printf("zstd: %zu bytes compress to %zu\n", size, packed_size);
    metric("work_seconds", packing + unpacking);
    metric("compress_mib_per_second", (double)size / MIB / packing);
    metric("decompress_mib_per_second", (double)size / MIB / unpacking);
    free(unpacked);
    free(text);
    return 0;
}
