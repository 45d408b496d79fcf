#include "query/aggregate.h"

#include <math.h>

#include "base/budget.h"
#include "query/sort.h"
#include "table/schema.h"
#include "table/values.h"

struct Tally {
    Wide sum;
    int64_t min, max;
    size_t count; /* of the cells that are not null */
};

static bool sum_to_key(Wide sum, int64_t *key, Job *job) {
    *key = (int64_t)sum;
    return (sum < NUMBER_LIMIT && sum > -NUMBER_LIMIT) ||
           job_fail(job, ERROR_LIMIT, "a sum is over the limit of 62 bits: some values cannot be right");
}

bool aggregate_total(const Column *column, const Rows *rows, int64_t *total, Job *job) {
    int64_t keys[BLOCK_ROWS];
    Wide sum = 0;
    bool any = false;
    for (size_t first = 0; first < rows->count; first += BLOCK_ROWS) {
        size_t count = column_read(column, rows, first, keys);
        for (size_t i = 0; i < count; i++) {
            sum += keys[i] == KEY_NULL ? 0 : keys[i];
            any |= keys[i] != KEY_NULL;
        }
    }
    *total = KEY_NULL;
    return !any || sum_to_key(sum, total, job);
}

Tally *aggregate_tallies(const AggregateInput *input, Job *job) {
    size_t groups = input->partition->firsts.count;
    Tally *tallies = budget_alloc(groups, sizeof *tallies, job);
    for (size_t group = 0; tallies && group < groups; group++)
        tallies[group] = (Tally){.min = INT64_MAX, .max = INT64_MIN};
    int64_t keys[BLOCK_ROWS];
    for (size_t first = 0; tallies && first < input->rows->count; first += BLOCK_ROWS) {
        size_t count = column_read(input->values, input->rows, first, keys);
        for (size_t i = 0; i < count; i++) {
            Tally *tally = &tallies[input->partition->group_of[first + i]];
            if (keys[i] != KEY_NULL)
                *tally = (Tally){tally->sum + keys[i], MIN(tally->min, keys[i]), MAX(tally->max, keys[i]),
                                 tally->count + 1};
        }
    }
    return tallies;
}

enum { BUCKETS = 1024 };

/* Sixteen to each doubling of a key's distance from the least. */
static size_t bucket_of(int64_t key, int64_t least) {
    uint64_t distance = (uint64_t)key - (uint64_t)least;
    int shift = 59 - __builtin_clzll(distance | 16);
    return (size_t)shift * 16 + (size_t)(distance >> shift);
}

/* The keys of a group among which the one sought is. */
typedef struct {
    size_t bucket, count, position;
    size_t end; /* of those gathered so far */
} Candidates;

/* Narrows each group's candidates down to one bucket, which spares gathering the rest. */
static bool choose_buckets(const AggregateInput *input, const Tally *tallies, Candidates *groups, Job *job) {
    uint32_t(*counts)[BUCKETS] = budget_zeroed(input->partition->firsts.count, sizeof *counts, job);
    int64_t keys[BLOCK_ROWS];
    for (size_t first = 0; counts && first < input->rows->count; first += BLOCK_ROWS) {
        for (size_t i = 0, count = column_read(input->values, input->rows, first, keys); i < count; i++) {
            size_t group = input->partition->group_of[first + i];
            counts[group][bucket_of(keys[i], tallies[group].min)] += keys[i] != KEY_NULL;
        }
    }
    for (size_t group = 0; counts && group < input->partition->firsts.count; group++) {
        Candidates *own = &groups[group];
        while (own->count > 0 && own->position >= counts[group][own->bucket])
            own->position -= counts[group][own->bucket++];
        own->count = counts[group][own->bucket];
    }
    budget_free(counts);
    return counts != NULL;
}

static bool find_percentiles(const AggregateInput *input, double fraction, const Tally *tallies, int64_t *out,
                             Job *job) {
    size_t group_count = input->partition->firsts.count, total = 0;
    Candidates *groups = budget_zeroed(group_count, sizeof *groups, job);
    if (!groups)
        return false;
    for (size_t group = 0; group < group_count; group++) {
        groups[group].count = tallies[group].count;
        groups[group].position = (size_t)((double)(MAX(tallies[group].count, 1) - 1) * fraction);
    }
    bool by_bucket =
        group_count * BUCKETS <= input->rows->count && choose_buckets(input, tallies, groups, job);
    for (size_t group = 0; group < group_count; total += groups[group++].count)
        groups[group].end = total;
    int64_t *values = job_stopped(job) ? NULL : budget_alloc(total, sizeof *values, job), keys[BLOCK_ROWS];
    for (size_t first = 0; values && first < input->rows->count; first += BLOCK_ROWS) {
        for (size_t i = 0, count = column_read(input->values, input->rows, first, keys); i < count; i++) {
            size_t group = input->partition->group_of[first + i];
            if (keys[i] != KEY_NULL &&
                (!by_bucket || bucket_of(keys[i], tallies[group].min) == groups[group].bucket))
                values[groups[group].end++] = keys[i];
        }
    }
    for (size_t group = 0; values && group < group_count; group++) {
        const Candidates *own = &groups[group];
        out[group] = own->count == 0 ? KEY_NULL
                                     : select_nth(values + own->end - own->count, own->count, own->position);
    }
    budget_free(values);
    budget_free(groups);
    return values != NULL;
}

static bool from_tallies(Aggregate kind, const Tally *tallies, size_t groups, int64_t *out, Job *job) {
    Wide whole = 0, percent = (Wide)100 * POWERS_OF_TEN[unit_encoding(UNIT_PERCENT).decimals];
    for (size_t group = 0; group < groups; group++)
        whole += tallies[group].sum;
    for (size_t group = 0; group < groups; group++) {
        const Tally *tally = &tallies[group];
        if (tally->count == 0 || (kind == AGGREGATE_SHARE && whole == 0))
            out[group] = KEY_NULL;
        else if (kind == AGGREGATE_MIN || kind == AGGREGATE_MAX)
            out[group] = kind == AGGREGATE_MIN ? tally->min : tally->max;
        else if (kind == AGGREGATE_MEAN)
            out[group] = number_divide(tally->sum, (Wide)tally->count);
        else if (!sum_to_key(tally->sum, &out[group], job))
            return false;
        else if (kind == AGGREGATE_SHARE)
            out[group] = number_divide(tally->sum * percent, whole);
    }
    return true;
}

static bool aggregate_exactly(Aggregate kind, const AggregateInput *input, int64_t *out, Job *job) {
    bool recounts = input->counts && kind == AGGREGATE_MEAN;
    Tally *own = input->tallies && !recounts ? NULL : aggregate_tallies(input, job);
    const Tally *tallies = input->tallies && !recounts ? input->tallies : own;
    for (size_t position = 0; own && recounts && position < input->rows->count; position++) {
        size_t row = rows_at(input->rows, position);
        if (column_key(input->values, row) != KEY_NULL && column_key(input->counts, row) > 1)
            own[input->partition->group_of[position]].count += (size_t)column_key(input->counts, row) - 1;
    }
    bool done =
        tallies && (kind == AGGREGATE_P50 || kind == AGGREGATE_P99
                        ? find_percentiles(input, kind == AGGREGATE_P50 ? 0.5 : 0.99, tallies, out, job)
                        : from_tallies(kind, tallies, input->partition->firsts.count, out, job));
    budget_free(own);
    return done;
}

typedef struct {
    double sum, weight;
} Moment;

/* Without `weights`, each is 1. */
static void read_weights(const Column *weights, const Rows *rows, size_t first, size_t count, int64_t *keys) {
    if (weights)
        column_read(weights, rows, first, keys);
    for (size_t i = 0; !weights && i < count; i++)
        keys[i] = 1;
}

static void add_moments(const AggregateInput *input, const Column *weighted_by, Moment *moments) {
    double values[BLOCK_ROWS];
    int64_t weights[BLOCK_ROWS];
    for (size_t first = 0; !column_is_all_null(input->values) && first < input->rows->count;
         first += BLOCK_ROWS) {
        size_t count = column_read_values(input->values, input->rows, first, values);
        read_weights(weighted_by, input->rows, first, count, weights);
        for (size_t i = 0; i < count; i++) {
            Moment *moment = &moments[input->partition->group_of[first + i]];
            if (!isnan(values[i]) && weights[i] > 0)
                *moment = (Moment){moment->sum + values[i] * (double)weights[i],
                                   moment->weight + (double)weights[i]};
        }
    }
}

/* Replaces each sum of values by the sum of their squared distances from the mean. */
static void turn_to_deviations(const AggregateInput *input, Moment *moments, Job *job) {
    double *squares = budget_zeroed(input->partition->firsts.count, sizeof *squares, job);
    double values[BLOCK_ROWS];
    for (size_t first = 0; squares && first < input->rows->count; first += BLOCK_ROWS) {
        size_t count = column_read_values(input->values, input->rows, first, values);
        for (size_t i = 0; i < count; i++) {
            size_t group = input->partition->group_of[first + i];
            double distance = isnan(values[i]) ? 0 : values[i] - moments[group].sum / moments[group].weight;
            squares[group] += distance * distance;
        }
    }
    for (size_t group = 0; squares && group < input->partition->firsts.count; group++)
        moments[group].sum = squares[group];
    budget_free(squares);
}

/* Sums of doubles, weighted means and variances. Results are rounded to the decimals of a measure where they
 * fit. */
static bool aggregate_roughly(Aggregate kind, const AggregateInput *input, int64_t *out, Encoding *encoding,
                              Job *job) {
    size_t groups = input->partition->firsts.count;
    Moment *moments = budget_zeroed(groups, sizeof *moments, job);
    if (!moments)
        return false;
    add_moments(input, kind == AGGREGATE_WEIGHTED_MEAN ? input->weights : NULL, moments);
    if (kind == AGGREGATE_VARIANCE)
        turn_to_deviations(input, moments, job);
    *encoding = unit_encoding(UNIT_MEASURE);
    double scale = (double)POWERS_OF_TEN[encoding->decimals], bound = (double)NUMBER_LIMIT / scale;
    for (size_t group = 0; group < groups; group++) {
        moments[group].sum /= kind == AGGREGATE_SUM || moments[group].weight == 0 ? 1 : moments[group].weight;
        if (!(moments[group].sum < bound && moments[group].sum > -bound))
            *encoding = (Encoding){STORE_REAL, 0, NULL};
    }
    for (size_t group = 0; group < groups; group++) {
        double value = moments[group].sum;
        out[group] = moments[group].weight == 0        ? KEY_NULL
                     : encoding->storage == STORE_REAL ? key_from_real(value)
                                                       : (int64_t)(value * scale + (value < 0 ? -0.5 : 0.5));
    }
    budget_free(moments);
    return !job_stopped(job);
}

static void sum_weights(const AggregateInput *input, int64_t *out) {
    int64_t keys[BLOCK_ROWS], weights[BLOCK_ROWS];
    for (size_t first = 0; first < input->rows->count; first += BLOCK_ROWS) {
        size_t count = column_read(input->values, input->rows, first, keys);
        read_weights(input->weights, input->rows, first, count, weights);
        for (size_t i = 0; i < count; i++)
            if (keys[i] != KEY_NULL)
                key_add(&out[input->partition->group_of[first + i]], weights[i]);
    }
}

Column *aggregate(Aggregate kind, const AggregateInput *input, Job *job) {
    size_t groups = input->partition->firsts.count;
    if (kind == AGGREGATE_UNKNOWN)
        return column_constant(input->values->encoding, KEY_NULL, groups, job);
    if (kind != AGGREGATE_COUNT && column_is_text(input->values))
        return column_constant(unit_encoding(UNIT_MEASURE), KEY_NULL, groups, job);
    int64_t *out = budget_zeroed(groups, sizeof *out, job);
    if (!out)
        return NULL;
    Encoding encoding = unit_encoding(UNIT_COUNT);
    bool done = true;
    if (kind == AGGREGATE_COUNT) {
        for (size_t position = 0; position < input->rows->count; position++)
            out[input->partition->group_of[position]]++;
    } else if (kind == AGGREGATE_WEIGHT) {
        sum_weights(input, out);
    } else if (kind == AGGREGATE_WEIGHTED_MEAN || kind == AGGREGATE_VARIANCE ||
               input->values->encoding.storage == STORE_REAL) {
        done = aggregate_roughly(kind, input, out, &encoding, job);
    } else {
        encoding = kind == AGGREGATE_SHARE ? unit_encoding(UNIT_PERCENT) : input->values->encoding;
        done = aggregate_exactly(kind, input, out, job);
    }
    Column *column = done ? column_from_keys(encoding, out, groups, job) : NULL;
    budget_free(out);
    return column;
}
