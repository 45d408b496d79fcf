/* Finds a group's dimension: by its name, else by its members, else by what it does. */
#include <ctype.h>

#include "model/kernel/collective_kind.h"
#include "model/tables/mesh.h"

const char *const DIMENSION_NAMES[DIMENSION_COUNT + 1] = {"tp", "cp", "ep", "dp", "pp"};

/* As MindSpeed, Megatron and the meshes of torchtitan name them. */
static const char *const GROUP_NAMES[DIMENSION_COUNT] = {
    [DIMENSION_TP] = "tp etp ep_tp tp_x tp_y tensor tensor_parallel tensor_model_parallel_group "
                     "expert_tensor_parallel_group",
    [DIMENSION_CP] = "cp cp2 cp_ulysses cp_ring cp_ring_intra cp_ring_intra_overlap context_parallel_group "
                     "hierarchical_context_parallel_groups hierarchical_context_parallel_group_l0 "
                     "hierarchical_context_parallel_group_l1 hierarchical_context_parallel_group_l2",
    [DIMENSION_EP] = "ep exp expert expert_parallel expert_model_parallel_group",
    [DIMENSION_DP] =
        "dp dp_cp edp ep_dp dp_modulo_exp dp_modulo_exp_cp fsdp efsdp ddp shard replicate dp_shard "
        "dp_replicate dp_shard_cp dp_shard_mod_ep data data_parallel data_parallel_group "
        "data_parallel_group_with_cp intra_partial_data_parallel_group_with_cp "
        "inter_partial_data_parallel_group_with_cp expert_data_parallel_group "
        "intra_partial_expert_data_parallel_group inter_partial_expert_data_parallel_group "
        "hierarchical_expert_data_parallel_group_l0 hierarchical_expert_data_parallel_group_l1 "
        "data_parallel_group_with_cp_ag expert_data_parallel_group_ag",
    [DIMENSION_PP] = "pp pp_new_stream pipeline pipeline_model_parallel_group",
};

Dimension dimension_named(const char *name) {
    enum { LONGEST = 63 };
    char lower[LONGEST + 1] = "";
    name = !name ? "" : text_starts_with(name, "mesh_") ? name + strlen("mesh_") : name;
    for (size_t i = 0; i < LONGEST && name[i] && name[i] != ':'; i++)
        lower[i] = (char)tolower((unsigned char)name[i]);
    Dimension dimension = *lower ? 0 : DIMENSION_COUNT;
    while (dimension < DIMENSION_COUNT && !text_among(lower, GROUP_NAMES[dimension]))
        dimension++;
    return dimension;
}

RankGroup *mesh_find_group(const Mesh *mesh, const char *key) {
    int64_t code = key && mesh->keys ? dict_find(mesh->keys, slice_of(key)) : -1;
    return code < 0 ? NULL : &mesh->groups[mesh->group_of_key[code]];
}

void mesh_note_use(Mesh *mesh, const char *key, const char *operation) {
    RankGroup *group = mesh_find_group(mesh, key);
    *(group ? &group->sends : &mesh->sends_unlisted) |= operation_is_point_to_point(operation);
    if (group && operation && text_starts_with(operation, "reducescatter"))
        group->scatters = true;
}

static bool is_default(const RankGroup *group) {
    return text_among(group->name, "default_group default_pg hccl_world_group");
}

/* A bit for each dimension. */
static Dimension only_one(unsigned dimensions) {
    return __builtin_popcount(dimensions) == 1 ? (Dimension)__builtin_ctz(dimensions) : DIMENSION_COUNT;
}

static Dimension by_named_twin(const Mesh *mesh, const RankGroup *own) {
    unsigned found = 0;
    for (const RankGroup *group = mesh->groups; group < mesh->groups + mesh->count; group++)
        if (group->by_name != DIMENSION_COUNT && group->size == own->size &&
            text_equal(group->members, own->members))
            found |= 1U << group->by_name;
    return only_one(found);
}

/* Expert parallelism is carved out of the data-parallel ranks, so it is told by what it does. */
static Dimension by_degrees(const Mesh *mesh, const RankGroup *group) {
    int64_t stride = 1;
    for (Dimension dimension = 0; dimension < DIMENSION_COUNT && stride <= group->stride; dimension++) {
        if (dimension == DIMENSION_EP)
            continue;
        if (mesh->degrees[dimension] == group->size && stride == group->stride)
            return dimension;
        stride *= MAX(mesh->degrees[dimension], 1);
    }
    return DIMENSION_COUNT;
}

static bool spans_pipeline(const Mesh *mesh, int64_t stride) {
    for (const RankGroup *group = mesh->groups; group < mesh->groups + mesh->count; group++)
        if (group->sends && group->stride == stride)
            return true;
    return false;
}

/* Runs of neighbours, and groups that take one rank of each run: frameworks put tensor parallelism inside.
 * Beside a pipeline alone, the runs could be of either kind. */
static Dimension by_grid(const Mesh *mesh, const RankGroup *own) {
    for (const RankGroup *other = mesh->groups; other < mesh->groups + mesh->count; other++) {
        const RankGroup *inner = own->stride == 1 ? own : other, *outer = inner == own ? other : own;
        if (inner->stride == 1 && outer->stride == inner->size && !other->name)
            return spans_pipeline(mesh, outer->stride) ? DIMENSION_COUNT
                   : own == inner                      ? DIMENSION_TP
                                                       : DIMENSION_DP;
    }
    return DIMENSION_COUNT;
}

static bool knows_degrees(const Mesh *mesh) {
    return mesh->degrees[DIMENSION_TP] + mesh->degrees[DIMENSION_DP] + mesh->degrees[DIMENSION_PP] > 0;
}

void mesh_settle(Mesh *mesh) {
    for (RankGroup *group = mesh->groups; group < mesh->groups + mesh->count; group++) {
        if (!group->members || group->size < 2 || (group->name && !is_default(group)))
            continue;
        group->by_members = knows_degrees(mesh) ? by_degrees(mesh, group) : by_named_twin(mesh, group);
        if (group->by_members == DIMENSION_COUNT && !knows_degrees(mesh) && !mesh->sends_unlisted &&
            !mesh->serves && !group->name)
            group->by_members = by_grid(mesh, group);
    }
}

static bool names_group_of(const Mesh *mesh, Dimension dimension) {
    for (const RankGroup *group = mesh->groups; group < mesh->groups + mesh->count; group++)
        if (group->by_name == dimension && group->size > 1)
            return true;
    return false;
}

static Dimension by_operation(const Mesh *mesh, const RankGroup *group, const char *operation) {
    const int64_t *degrees = mesh->degrees;
    /* One NCCL kernel serves sends and all-to-alls alike, and ring attention sends too. */
    if (operation_is_point_to_point(operation))
        return degrees[DIMENSION_CP] <= 1 && degrees[DIMENSION_PP] != 1 &&
                       (degrees[DIMENSION_PP] > 1 || group || !text_equal(operation, "sendrecv") ||
                        (names_group_of(mesh, DIMENSION_PP) && !names_group_of(mesh, DIMENSION_CP)))
                   ? DIMENSION_PP
                   : DIMENSION_COUNT;
    if (operation && text_starts_with(operation, "alltoall"))
        return degrees[DIMENSION_EP] > 1 && degrees[DIMENSION_CP] <= 1 ? DIMENSION_EP : DIMENSION_COUNT;
    /* An engine's replicas gather their tokens and scatter them again; its shards only gather logits. */
    bool gathers_logits = group && !group->scatters && text_equal(operation, "allgather");
    if (mesh->serves)
        return (text_equal(operation, "allreduce") || gathers_logits) && !(group && group->name)
                   ? DIMENSION_TP
                   : DIMENSION_COUNT;
    bool of_all = !group || is_default(group) || group->size == mesh->world_size;
    return mesh->replicates && of_all && text_among(operation, "allreduce allgather reducescatter broadcast")
               ? DIMENSION_DP
               : DIMENSION_COUNT;
}

static Dimension infer(const Mesh *mesh, const RankGroup *group, const char *operation) {
    if (group && group->size == 1)
        return DIMENSION_COUNT;
    Dimension by_members = group ? group->by_members : DIMENSION_COUNT,
              by_use = by_operation(mesh, group, operation);
    /* The embeddings' group has the members of a pipeline. */
    if (by_use != DIMENSION_EP && by_members != DIMENSION_COUNT &&
        (by_members == DIMENSION_CP ||
         (by_members == DIMENSION_PP) == operation_is_point_to_point(operation)))
        return by_members;
    unsigned in_use = 0;
    for (Dimension dimension = 0; dimension < DIMENSION_COUNT; dimension++)
        in_use |= (unsigned)(mesh->degrees[dimension] > 1) << dimension;
    return by_use != DIMENSION_COUNT || only_one(in_use) == DIMENSION_PP ? by_use : only_one(in_use);
}

GroupFacts mesh_describe(const Mesh *mesh, const char *key, const char *operation) {
    const RankGroup *group = mesh_find_group(mesh, key);
    GroupFacts facts = {NULL, group ? group->label : key, group ? group->size : KEY_NULL, group != NULL,
                        false};
    if (group && group->by_name != DIMENSION_COUNT) {
        facts.dimension = DIMENSION_NAMES[group->by_name];
    } else if (operation_moves_tokens(operation)) {
        facts.dimension = DIMENSION_NAMES[DIMENSION_EP];
    } else if (!group || !group->name || is_default(group)) {
        facts.dimension = DIMENSION_NAMES[infer(mesh, group, operation)];
        facts.is_inferred = facts.dimension != NULL;
    }
    if (!facts.dimension && group)
        facts.dimension = group->name;
    return facts;
}
