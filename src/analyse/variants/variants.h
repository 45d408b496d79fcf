/* The `variants` table: separate captures side by side, a row for each capture and kernel. */
#pragma once

#include "model/profile/profile.h"
#include "model/profile/search.h"

#define VARIANTS_TABLE "variants"

typedef struct VariantStore VariantStore;

/* The search's `baseline` is a capture's name, a filter on the table, or NULL for the first row. */
NEVER_NULL VariantStore *variants_register(const Profiles *profiles, const Search *search, Catalog *catalog);
void variant_store_free(VariantStore *store);

/* Whether the profiles are separate captures of the same work. Where they are separate it reads their
 * kernels, once. A failure to do so is left for the table to report. */
bool variants_apply(VariantStore *store, Catalog *catalog, Job *job);

/* The baseline of tables opened from now on. Where this one names no row, they fall back to the first. */
void variants_pin(VariantStore *store, const char *baseline);
/* NULL for the first row. The caller frees it. */
char *variants_baseline(VariantStore *store);

/* words.c: `variants` has every column of the table. The caller frees each text. */

/* The baseline that names the row. */
NEVER_NULL char *variant_as_baseline(const Frame *variants, size_t row);
/* Which row won, by how much, and whether the runs can tell. */
NEVER_NULL char *variants_headline(const Frame *variants);
/* How many different kernels the baseline's capture runs if it is of a whole model, of which no one kernel
 * decides; else 0. */
size_t variants_model_kernels(const Frame *variants);
/* What the row is compared with, and its busiest pipes beside that row's. */
NEVER_NULL char *variant_caption(const Frame *variants, size_t row);
