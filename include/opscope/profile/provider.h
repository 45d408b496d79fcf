/* The provider registry: one row for each kind of file that opscope reads.
 * Discovery, identity, scene detection and the tables all go through it. */
#ifndef OPSCOPE_PROFILE_PROVIDER_H
#define OPSCOPE_PROFILE_PROVIDER_H

#include "opscope/table/table.h"

typedef struct Profile Profile;
typedef struct Provider Provider;
typedef struct Evidence Evidence;

/* The files that one provider reads for one profile, in order. */
typedef struct {
    const Provider *provider;
    Strings files;
} Source;

typedef struct {
    int64_t *ids;
    size_t count;
} Devices;

typedef enum { SIDE_ANY, SIDE_HOST, SIDE_DEVICE } Side;

#define CHIP(id) (UINT32_C(1) << (id))

struct Provider {
    const char *name;   /* as users know the file */
    const char *tables; /* that it yields, space-separated; NULL for none */
    /* Matches the whole file name, in any case. The named groups `ids`, `slice` and `stamp` tell the parts
     * of one export, and one export from another. */
    const char *file_pattern;
    uint32_t chips; /* CHIP bits; 0 for all */
    Side side;      /* SIDE_DEVICE: only below a device_N folder */
    int level;      /* lower levels run first, and so are preferred for a table or a fact */

    /* Each of the rest may be NULL. */
    const char *renamed_pattern; /* other file names worth a look inside, with `recognise` */
    bool (*recognise)(const char *path, Job *job); /* fails the job with the reason when it is not */
    /* The devices that the rows name. False when they name none, so the rows cannot be told apart. */
    bool (*list_devices)(const Source *source, Devices *devices, Job *job);
    /* Fills in the facts that no provider before it has. */
    void (*identify)(Profile *profile, const Source *source, Job *job);
    void (*witness)(Profile *profile, const Source *source, Evidence *evidence, Job *job);
    /* ERROR_NO_DATA passes the turn to the next provider without a notice. */
    Table *(*open)(Profile *profile, const Source *source, const char *table, Job *job);
};

extern const Provider PROVIDERS[];
extern const size_t PROVIDER_COUNT;

static inline bool provider_yields(const Provider *provider, const char *table) {
    return text_among(table, provider->tables);
}

bool devices_contain(const Devices *devices, int64_t id);
/* Keeps them distinct and in order. */
void devices_add(Devices *devices, int64_t id);

#endif
