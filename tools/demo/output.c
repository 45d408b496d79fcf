#include "output.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

void output_fail(const char *path, const char *reason) {
    fprintf(stderr, "opscope-demo: cannot write %s: %s\n", path, reason);
    exit(EXIT_FAILURE);
}

void output_path(char path[PATH_MAX], const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path, PATH_MAX, format, arguments);
    va_end(arguments);
    if (length < 0 || length >= PATH_MAX)
        output_fail(path, strerror(ENAMETOOLONG));
}

void output_open(Output *output, const char *folder, const char *name) {
    output_path(output->path, "%s/%s", folder, name);
    for (char *slash = strchr(output->path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(output->path, 0777) != 0 && errno != EEXIST)
            output_fail(output->path, strerror(errno));
        *slash = '/';
    }
    output->stream = fopen(output->path, "wb");
    if (!output->stream)
        output_fail(output->path, strerror(errno));
}

void output_check(const Output *output) {
    if (fflush(output->stream) != 0 || ferror(output->stream))
        output_fail(output->path, strerror(errno));
}

void output_close(Output *output) {
    output_check(output);
    if (fclose(output->stream) != 0)
        output_fail(output->path, strerror(errno));
    output->stream = NULL;
}
