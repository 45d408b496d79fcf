#include "analyse/parallel/parallel.h"

#include "analyse/kernels/derivation.h"

static char *origin_in_collectives(const TableRequest *request, Job *job) {
    return !requested_profile(request)->format->of_job &&
                   catalog_offers(request->catalog, "collectives", request->scope.profile, job)
               ? mem_text("collectives")
               : origin_in_kernel_table(request, job);
}

static const TableKind KINDS[] = {
    DIGEST_KIND(DIGEST_TRAFFIC, origin_in_collectives, TRAFFIC_COLUMNS, traffic_read),
    DIGEST_KIND(DIGEST_PASSES, origin_in_kernel_table, PASS_COLUMNS, passes_read),
    DIGEST_KIND(DIGEST_EXPERTS, origin_in_kernel_table, EXPERT_COLUMNS, experts_read),
};

void parallel_register(Profiles *profiles, Catalog *catalog) {
    catalog_register(catalog, KINDS, COUNT_OF(KINDS), profiles);
    catalog_extend(catalog, "collectives", collectives_extend);
    catalog_extend(catalog, "links", groups_extend);
    catalog_extend(catalog, "communication_tasks", groups_extend);
}
