/* A provider reads one kind of file. Discovery, identity, scene detection and the tables all go through the
 * providers that the formats list. */
#pragma once

#include "model/trace/devices.h"
#include "table/table.h"

typedef struct Profile Profile;
typedef struct Profiles Profiles;
typedef struct Provider Provider;
typedef struct DigestRows DigestRows;
typedef struct Evidence Evidence;
typedef struct Mesh Mesh;
typedef struct RawParser RawParser;
typedef struct Settings Settings;
typedef struct Summary Summary;
typedef struct Trace Trace;
typedef struct TraceCache TraceCache;

/* The files that one provider reads for one profile, in order. */
typedef struct {
    const Provider *provider;
    Strings files;
    const char *withheld; /* static: the tables that another source is to give instead, or NULL */
    TraceCache *cache;    /* for a provider with read_trace */
    bool shared;      /* the files hold other devices' rows too; only those of `device` are the profile's */
    int64_t device;   /* when not shared: of the device_N folder that holds the files, or KEY_NULL */
    bool flat;        /* its provider is a flat format's */
    bool of_one_part; /* its trace is cut down to the profile's device and rank, should it hold others */
    int64_t rank;     /* of its profile, which tells whose graph captures are its own */
    void *content;    /* what the format has read for its profile, or NULL */
} Source;

typedef enum { SIDE_ANY, SIDE_HOST, SIDE_DEVICE } Side;

#define CHIP(id) (UINT32_C(1) << (id))

struct Provider {
    const char *name;   /* as users know the file */
    const char *tables; /* that it yields, space-separated; NULL for none */
    /* Matches the whole file name, in any case. The named groups `ids`, `slice` and `stamp` tell the parts
     * of one export, and one export from another. NULL for a format without a usual name. */
    const char *file_pattern;
    uint32_t chips; /* CHIP bits; 0 for all */
    Side side;      /* SIDE_DEVICE: only below a device_N folder */
    int level;      /* lower levels run first, and so are preferred for a table or a fact */
    bool numbered;  /* in the folder of another format that is flat, it is of the device in `ids` */

    bool alone;       /* its file makes a profile even without a kernel table */
    bool lists_parts; /* read_trace fills `parts`, and nothing cheaper lists the devices */
    bool always_read; /* with lists_parts: each file is read to list them, since nothing else identifies it */
    bool has_text_twin; /* the next row reads the same run as text, and goes with a kernel table that is text
                         */
    bool vague_cores;   /* its kernels do not tell the two kinds of AI core apart */
    bool only_kernels;  /* where `kernels` comes from its file, that holds nothing else */

    /* Each of the rest may be NULL. */
    const RawParser *parser; /* for raw data: every slice is a file of the source */
    /* Within a capture it takes the files of such names that no other provider does. Its files are then of
     * several kinds, so all are kept. */
    const char *leftover_pattern;
    const char *renamed_pattern; /* other file names worth a look inside, with `recognise` */
    /* Fails the job with the reason when it is not. A file that the user `named` may be taken on less
     * evidence. */
    bool (*recognise)(const char *path, bool named, Job *job);
    /* For a file that cannot be read, but can be exported: the path of its export, which the caller frees.
     * Without one it fails the job, saying how to make it. */
    char *(*find_export)(const char *path, Job *job);
    /* For a file that holds whole profiles, and so belongs with no other: adds them. */
    void (*unpack)(const Provider *provider, const char *path, Profiles *profiles, Job *job);
    void (*release)(Summary *summary); /* that `unpack` gave a profile */
    void (*release_content)(void *content);
    /* The devices that the rows name. False when they name none, so the rows cannot be told apart. */
    bool (*list_devices)(const Source *source, Devices *devices, Job *job);
    const struct Format *format; /* that its file makes the profile's */
                                 /* Fills in the facts that no provider before it has. */
    void (*identify)(Profile *profile, const Source *source, Job *job);
    /* For a profile whose `end_unread` it set: the rest, from the `header` of its TraceParts. Without one,
     * which is NULL, that takes a pass over the file. */
    void (*identify_end)(Profile *profile, const Source *source, const char *header, Job *job);
    /* For a part of a trace: the same from the `header` of its TraceParts. */
    void (*identify_part)(Profile *profile, const char *header, Job *job);
    void (*witness)(Profile *profile, const Source *source, Evidence *evidence, Job *job);
    const Evidence *shows; /* in place of `witness`, for a file that says it by being there */
    void (*describe)(const Source *source, Settings *settings, Job *job);
    /* Adds what it knows of pipeline stages and of the size of the job. */
    void (*place)(const Source *source, DigestRows *rows);
    /* Adds the groups of ranks that the profile lists. */
    void (*list_groups)(const Profile *profile, Mesh *mesh, Job *job);
    /* What its kernel table lacks, or NULL. The caller frees it. */
    char *(*caveat)(const Profile *profile);
    bool (*read_trace)(const Source *source, Trace *trace, Job *job);
    /* The same tasks to the trace's `extent`, where that saves reading the rest. On a GPU it may give only
     * the kernels, at the same indexes, and leave out what their launches gave them. */
    bool (*read_tasks)(const Source *source, Trace *trace, Job *job);
    /* When a step starts on the host, or KEY_NULL; for much less than reading the trace. */
    int64_t (*find_step)(const Source *source, int64_t step, Job *job);
    /* Whether the trace holds one of some texts, which end in NULL; as cheaply, so only near its top. */
    bool (*mentions)(const Source *source, const char *const *texts, Job *job);
    /* ERROR_NO_DATA passes the turn to the next provider without a notice. */
    Table *(*open)(Profile *profile, const Source *source, const char *table, Job *job);
};

static inline bool provider_yields(const Provider *provider, const char *table) {
    return text_among(table, provider->tables);
}

static inline bool source_yields(const Source *source, const char *table) {
    return provider_yields(source->provider, table) && !text_among(table, source->withheld);
}
