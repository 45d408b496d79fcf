/* The kind of layer that a kernel ran under, whichever instance it was. */

#include "analyse/kernels/derivation.h"
#include "table/concat.h"

static const ColumnSpec COLUMNS[] = {
    {"module", "Module", UNIT_TEXT, COLUMN_ON_REQUEST,
     "The class of the innermost nn.Module or MindSpore cell that it ran under", NULL}};

/* PyTorch numbers the instances: Linear_12. MindSpore writes conv1-Conv2d, among scopes that are no cells,
 * such as gradConv2D-expand. Empty for those. */
static Slice class_of_frame(Slice frame) {
    const char *dash = memrchr(frame.bytes, '-', frame.length), *end = frame.bytes + frame.length,
               *number = end;
    if (dash) {
        Slice cell = {dash + 1, (size_t)(end - dash - 1)};
        return slice_is(cell, "expand") ? (Slice){dash, 0} : cell;
    }
    while (number > frame.bytes && is_digit(number[-1]))
        number--;
    bool is_numbered = number < end && number > frame.bytes && number[-1] == '_';
    return (Slice){frame.bytes, is_numbered ? (size_t)(number - frame.bytes - 1) : 0};
}

static bool add_innermost_class(void *context, Slice layer, Buffer *out) {
    (void)context;
    for (size_t end = layer.length; end > 0;) {
        const char *mark = memrchr(layer.bytes, ';', end);
        size_t start = mark ? (size_t)(mark - layer.bytes) + 1 : 0;
        Slice class = class_of_frame((Slice){layer.bytes + start, end - start});
        if (class.length > 0) {
            buffer_add_bytes(out, class.bytes, class.length);
            return true;
        }
        end = mark ? start - 1 : 0;
    }
    return false;
}

Column *modules_of_layers(Column *layers, Job *job) {
    return column_concat(&layers, 1, &(TextMap){add_innermost_class, NULL}, job);
}

static void derive(Frame *kernels, const Profile *profile, Builder *out, Job *job) {
    (void)profile;
    Column *layers = derivation_load(kernels, "layer", job) ? frame_column(kernels, "layer") : NULL;
    Column *modules = layers ? modules_of_layers(layers, job) : NULL;
    for (size_t row = 0; row < kernels->rows && !job_stopped(job); row++)
        builder_add_text(out, modules ? column_text(modules, row) : NULL);
    column_release(modules);
}

const Derivation MODULE_DERIVATION = {COLUMNS, COUNT_OF(COLUMNS), derive};
