#include "base/notices.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/number.h"
#include "base/text.h"

struct Notices {
    pthread_mutex_t lock;
    Notice *items;
    size_t count;
    Strings texts; /* owns what the items point to */
};

Notices *notices_new(void) {
    Notices *notices = mem_alloc(1, sizeof *notices);
    pthread_mutex_init(&notices->lock, NULL);
    return notices;
}

void notices_free(Notices *notices) {
    if (!notices)
        return;
    pthread_mutex_destroy(&notices->lock);
    strings_free(&notices->texts);
    free(notices->items);
    free(notices);
}

void notices_clear(Notices *notices) {
    pthread_mutex_lock(&notices->lock);
    notices->count = 0;
    pthread_mutex_unlock(&notices->lock);
}

static Notice *find(const Notices *notices, const char *file, const char *message) {
    for (size_t i = 0; i < notices->count; i++)
        if (text_equal(notices->items[i].file, file) && text_equal(notices->items[i].message, message))
            return &notices->items[i];
    return NULL;
}

void notices_add(Notices *notices, Notice place, const char *format, ...) {
    FORMAT_ARGUMENTS(message, format);

    pthread_mutex_lock(&notices->lock);
    Notice *known = find(notices, place.file, message);
    if (known) {
        if (place.count > known->count) {
            place.file = known->file;
            place.message = known->message;
            *known = place;
        }
        free(message);
    } else {
        char *file = mem_text(place.file);
        strings_adopt(&notices->texts, file);
        strings_adopt(&notices->texts, message);
        place.file = file;
        place.message = message;
        place.count = MAX(place.count, 1);
        ARRAY_APPEND(notices->items, notices->count, place);
    }
    pthread_mutex_unlock(&notices->lock);
}

size_t notices_count(Notices *notices, Severity least) {
    size_t count = 0;
    pthread_mutex_lock(&notices->lock);
    for (size_t i = 0; i < notices->count; i++)
        count += notices->items[i].severity <= least;
    pthread_mutex_unlock(&notices->lock);
    return count;
}

Loss notices_worst_loss(Notices *notices) {
    Loss worst = LOSS_NONE;
    pthread_mutex_lock(&notices->lock);
    for (size_t i = 0; i < notices->count; i++)
        worst = MAX(worst, notices->items[i].loss);
    pthread_mutex_unlock(&notices->lock);
    return worst;
}

/* A total order, so that the list does not depend on which thread came first. */
static int compare_notices(const void *left, const void *right) {
    const Notice *a = left, *b = right;
    if (a->severity != b->severity)
        return a->severity < b->severity ? -1 : 1;
    int by_file = strverscmp(a->file ? a->file : "", b->file ? b->file : "");
    return by_file != 0 ? by_file : strcmp(a->message, b->message);
}

Notice *notices_list(Notices *notices, size_t *count) {
    pthread_mutex_lock(&notices->lock);
    *count = notices->count;
    Notice *list = mem_copy(notices->items, *count, sizeof *list);
    pthread_mutex_unlock(&notices->lock);
    qsort(list, *count, sizeof *list, compare_notices);
    return list;
}

void notices_pass_on(Notices *held, Notices *notices) {
    size_t count;
    Notice *list = notices_list(held, &count);
    for (size_t i = 0; i < count; i++)
        notices_add(notices, list[i], "%s", list[i].message);
    free(list);
}

const char *severity_name(Severity severity) {
    static const char *const NAMES[] = {"error", "warning", "info"};
    return NAMES[severity];
}

char *notice_position(const Notice *notice) {
    if (notice->line > 0)
        return mem_format("line %" PRIu64, notice->line);
    return notice->byte > 0 ? mem_format("byte %" PRIu64, notice->byte - 1) : NULL;
}

char *notice_text(const Notice *notice) {
    Buffer line = {0};
    char *position = notice_position(notice);
    const char *const parts[] = {severity_name(notice->severity), notice->file, position, notice->message};
    for (size_t part = 0; part < COUNT_OF(parts); part++) {
        buffer_separate(&line, parts[part] ? ": " : "");
        buffer_add(&line, parts[part] ? parts[part] : "");
    }
    if (notice->count > 1 || position)
        buffer_format(&line, " (count %s)", number_format_count(notice->count).text);
    free(position);
    return buffer_take(&line);
}
