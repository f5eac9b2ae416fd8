// One inference by DarkNet's library, on a network and a photograph from its package.
// The package has no trained weights, so these are DarkNet's initial ones, drawn from the seed:
// the work is that of the real network, and the answer means nothing.
#include "../common/system.h"

#include <darknet/include/darknet.h>
#include <math.h>

#define SHARED "/usr/share/darknet/"
#define CONFIGURATION "/tmp/network.cfg"

enum { SAMPLES_A_LAYER = 16 };

// In the library, but not in its header.
image load_image_stb(char *filename, int channels);
float activate(float x, ACTIVATION activation);

// The packaged network, for one image of the given side at a time.
static network *load(const char *name, size_t side) {
    char path[256];
    snprintf(path, sizeof path, SHARED "cfg/%s.cfg", name);
    char *text = contents_of(path, NULL), *options = strstr(text, "[net]");
    FILE *file = fopen(CONFIGURATION, "w");
    require(options && file, "the network could not be configured");
    fprintf(file, "[net]\nbatch=1\nsubdivisions=1\nwidth=%zu\nheight=%zu\n", side, side);
    for (char *line = strtok(options + 5, "\n"); line; line = strtok(NULL, "\n"))
        if (strncmp(line, "batch=", 6) != 0 && strncmp(line, "subdivisions=", 13) != 0 &&
            strncmp(line, "width=", 6) != 0 && strncmp(line, "height=", 7) != 0)
            fprintf(file, "%s\n", line);
    fclose(file);
    free(text);

    network *net = parse_network_cfg(CONFIGURATION);
    // Untrained variances are 0, which batch normalisation would divide by.
    for (layer *each = net->layers; each < net->layers + net->n; each++)
        for (int i = 0; each->batch_normalize && i < each->out_c; i++)
            each->rolling_variance[i] = 1;
    return net;
}

// Works out one output directly, where DarkNet unrolls the input and multiplies matrices.
static void check_convolution(const layer *l, const float *input, int output) {
    int x = output % l->out_w, y = output / l->out_w % l->out_h,
        filter = output / l->out_w / l->out_h;
    int depth = l->c / l->groups, first_channel = filter / (l->n / l->groups) * depth;
    const float *weight = l->weights + filter * depth * l->size * l->size;
    double sum = 0, magnitude = 0;
    for (int channel = first_channel; channel < first_channel + depth; channel++)
        for (int i = 0; i < l->size * l->size; i++, weight++) {
            int row = y * l->stride + i / l->size - l->pad;
            int column = x * l->stride + i % l->size - l->pad;
            if (row >= 0 && row < l->h && column >= 0 && column < l->w) {
                double term = *weight * input[(channel * l->h + row) * l->w + column];
                sum += term, magnitude += fabs(term);
            }
        }
    // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): output < l->outputs
    double error = fabsf(l->output[output] - activate((float)sum, l->activation));
    require(error <= 1e-4 * magnitude + 1e-7, "a convolution is wrong");
}

int main(int argc, char **argv) {
    const char *usage = "darknet NETWORK IMAGE_SIZE SEED";
    if (argc != 4)
        exit_with_usage(usage);
    uint64_t seed = number(argv[3], usage);
    srand(seed);
    network *net = load(argv[1], parse_size(argv[2], usage));
    require(net->c == 3 && net->layers[0].type == CONVOLUTIONAL,
            "that network is not for photographs");
    image input = letterbox_image(load_image_stb(SHARED "data/dog.jpg", 3), net->w, net->h);

    double began = seconds();
    const float *outputs = network_predict(net, input.data);
    double elapsed = seconds() - began;

    for (const layer *l = net->layers; l < net->layers + net->n; l++)
        for (int i = 0; l->type == CONVOLUTIONAL && i < SAMPLES_A_LAYER; i++)
            check_convolution(l, l == net->layers ? input.data : l[-1].output,
                              (int)random_below(&seed, l->outputs));
    int largest = 0;
    for (int i = 0; i < net->outputs; i++) {
        require(isfinite(outputs[i]), "an output is not a number");
        largest = outputs[i] > outputs[largest] ? i : largest;
    }
    printf("darknet: %s with seeded weights; of %d outputs the largest is number %d, %.6f\n",
           argv[1], net->outputs, largest, outputs[largest]);
    report_work(elapsed, "images_per_second", 1);
    return 0;
}
