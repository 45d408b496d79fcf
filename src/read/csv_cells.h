/* Converts one column's cells, a batch of records at a time. Private to csv_load. */
#pragma once

#include "read/notation.h"
#include "table/schema.h"

enum { CSV_BATCH = 128 };

typedef struct {
    uint64_t count;
    uint64_t line; /* of the first one, from 0 within the chunk */
    char *example;
} Fault;

typedef enum {
    CELL_NOT_A_NUMBER,
    CELL_AMBIGUOUS, /* a number, but not in its column's notation */
    CELL_ROUNDED,   /* cut short by a spreadsheet's scientific notation */
    CELL_FAULT_KINDS
} CellFault;

typedef struct {
    Fault kinds[CELL_FAULT_KINDS];
    Marks marks; /* found by cells_survey */
} CellFaults;

typedef struct {
    const char *text; /* padded as a Window is */
    size_t count;
    uint32_t starts[CSV_BATCH]; /* of each record in `text` */
    uint32_t lines[CSV_BATCH];
    const uint32_t *ends; /* of the cells, from their record's start; `stride` to a record */
    size_t stride;
} CsvBatch;

/* The cells of a chunk so far. Ready to use when zeroed. */
typedef struct {
    int64_t *keys;
    int16_t *decimals; /* of each key, for numbers that have no fixed scale */
    size_t count;
    Dict *dict; /* raw cells; it lasts from chunk to chunk */
    struct RecentCell *recent;
    size_t unhelped; /* the batches that will do without those */
} CellStage;

typedef struct {
    Unit unit;
    size_t cell;
    int exponent; /* as in CsvSource */
    Notation notation;
} CellPlan;

/* `skips_plain` leaves out the numbers that are written as profilers write them. */
Marks cells_survey(const CsvBatch *batch, size_t cell, bool skips_plain);
bool cells_convert(CellStage *stage, const CsvBatch *batch, CellPlan plan, CellFaults *faults, Job *job);
/* Packs the staged cells, and empties the stage. */
Column *cells_finish(CellStage *stage, Unit unit, Job *job);
void cells_free(CellStage *stage);

/* Counts one more; the first keeps its line and the start of `example`. */
void fault_record(Fault *fault, uint64_t line, Slice example);
