#include "analyse/kernels/shapes.h"

#include <stdlib.h>
#include <string.h>

#include "base/slice.h"

#define SEPARATORS "\", "

bool shape_next(const char **text, Shape *shape) {
    const char *at = *text;
    if (!at)
        return false;
    const char *end = at + strcspn(at, ";");
    *text = *end ? end + 1 : NULL;
    shape->count = 0;
    for (at += strspn(at, SEPARATORS); is_digit(*at) && shape->count < SHAPE_MOST_DIMENSIONS;) {
        char *after;
        shape->sizes[shape->count++] = strtoll(at, &after, 10);
        at = after + strspn(after, SEPARATORS);
    }
    if (at != end)
        shape->count = 0;
    return true;
}

double shape_elements(const Shape *shape) {
    double elements = shape->count > 0;
    for (size_t i = 0; i < shape->count; i++)
        elements *= (double)shape->sizes[i];
    return elements;
}

Shape shape_at(const char *shapes, size_t place) {
    Shape shape;
    for (size_t i = 0; i <= place; i++)
        if (!shape_next(&shapes, &shape))
            return (Shape){0};
    /* The product of two sizes is to fit an int64_t with room to spare. */
    for (size_t i = 0; i < shape.count; i++)
        if (shape.sizes[i] > INT32_MAX / 4)
            return (Shape){0};
    return shape;
}
