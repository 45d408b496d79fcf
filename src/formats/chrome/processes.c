/* Tells apart the processes of a trace that was merged from several files, whose ids repeat. The pids may be
 * labelled with the rank. Ascend's hold the host process's own. Kineto's, on a device, are only its number,
 * so a task goes by its place in the file or by its launch call. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/budget.h"
#include "formats/chrome/chrome.h"

/* What the lanes of one pid hold. */
typedef struct {
    uint32_t first, last; /* of its host spans, in the file's order */
    bool has_spans, has_calls, has_tasks;
} Content;

typedef struct {
    ChromeTrace *chrome;
    const Trace *trace;
    Content *contents;             /* by the lane of a pid */
    uint32_t *of_lanes, *of_tasks; /* as in TraceParts; at first only the lanes of pids are filled */
    ChromeProcess *processes;
    size_t count;
    Job *job;
} Search;

static uint32_t pid_lane(const Search *search, uint32_t lane) {
    return search->trace->lanes[lane].process;
}

static Slice pid_text(const Search *search, uint32_t lane) {
    return dict_text(search->chrome->lane_keys, pid_lane(search, lane));
}

static void list_contents(const Search *search) {
    const Trace *trace = search->trace;
    for (uint32_t i = 0; i < trace->span_count; i++) {
        const Span *span = &trace->spans[i];
        Content *content = &search->contents[pid_lane(search, span->lane)];
        if (span->kind != SPAN_IGNORED)
            *content = (Content){content->has_spans ? content->first : i, i, true,
                                 content->has_calls || span->kind == SPAN_API, false};
    }
    for (size_t i = 0; i < trace->task_count; i++)
        search->contents[pid_lane(search, trace->tasks[i].lane)].has_tasks = true;
}

static uint32_t add_process(Search *search, uint32_t lane) {
    ARRAY_APPEND(search->processes, search->count, (ChromeProcess){lane, KEY_NULL, KEY_NULL});
    return (uint32_t)search->count - 1;
}

static void start_over(Search *search) {
    free(search->processes);
    search->processes = NULL;
    search->count = 0;
    for (size_t lane = 0; lane < search->trace->lane_count; lane++)
        search->of_lanes[lane] = NO_INDEX;
}

static void place_tasks_by_lane(const Search *search) {
    for (size_t i = 0; i < search->trace->task_count; i++) {
        uint32_t process = search->of_lanes[pid_lane(search, search->trace->tasks[i].lane)];
        search->of_tasks[i] = process == NO_INDEX ? 0 : process;
    }
}

/* "" for none. The caller frees it. */
static char *label_of(Slice pid) {
    Slice label = chrome_pid_label(pid);
    int64_t rank = label.length > 0 ? KEY_NULL : chrome_rank_in(pid.bytes);
    return rank != KEY_NULL ? mem_format("rank %" PRId64, rank) : mem_text_part(label.bytes, label.length);
}

static bool find_by_labels(Search *search) {
    Dict *labels = dict_new();
    bool labelled = false;
    for (uint32_t lane = 0; lane < search->trace->lane_count && !job_stopped(search->job); lane++) {
        if (!search->contents[lane].has_spans && !search->contents[lane].has_tasks)
            continue;
        char *label = label_of(pid_text(search, lane));
        labelled |= *label != '\0';
        int64_t code = dict_intern(labels, slice_of(label), search->job);
        search->of_lanes[lane] = (size_t)code == search->count ? add_process(search, lane) : (uint32_t)code;
        free(label);
    }
    if (labelled) {
        chrome_rank_labels(labels, search->processes, search->job);
        place_tasks_by_lane(search);
    }
    dict_release(labels);
    return labelled;
}

static int64_t pid_number(const Search *search, uint32_t lane) {
    return MAX(chrome_number_in(pid_text(search, lane)), 0);
}

/* Python's lanes have the process's id. CANN's and the device's have ten more bits below that. */
static bool find_by_packed_pids(Search *search) {
    enum { LOW_BITS = 10 };
    const Trace *trace = search->trace;
    IdMap ids = {0}, with_host = {0};
    for (uint32_t lane = 0; lane < trace->lane_count; lane++)
        if (search->contents[lane].has_tasks && trace->lanes[lane].device != KEY_NULL &&
            id_map_offer(&ids, pid_number(search, lane) >> LOW_BITS, (uint32_t)search->count, search->job) ==
                search->count)
            add_process(search, lane);
    for (uint32_t lane = 0; search->count > 1 && lane < trace->lane_count; lane++) {
        uint32_t own = id_map_get(&ids, pid_number(search, lane));
        search->of_lanes[lane] =
            own != NO_INDEX ? own : id_map_get(&ids, pid_number(search, lane) >> LOW_BITS);
        if (search->contents[lane].has_spans && search->of_lanes[lane] != NO_INDEX)
            id_map_offer(&with_host, search->of_lanes[lane], lane, search->job);
    }
    bool found = search->count > 1 && with_host.size == search->count;
    if (found)
        place_tasks_by_lane(search);
    id_map_free(&ids);
    id_map_free(&with_host);
    return found;
}

/* The pids with API calls, in the file's order. MTIA has such calls on the device's too, so a pid with tasks
 * counts only where a merger has put each rank's host and device under one. */
static void list_hosts(Search *search) {
    const Trace *trace = search->trace;
    bool apart = false;
    for (size_t lane = 0; lane < trace->lane_count; lane++)
        apart |= search->contents[lane].has_calls && !search->contents[lane].has_tasks;
    Rows lanes = {trace->lane_count, NULL};
    bool sorted = SORT_BY(&lanes, search->contents, first, search->job);
    for (size_t i = 0; sorted && i < lanes.count; i++) {
        uint32_t lane = (uint32_t)rows_at(&lanes, i);
        if (search->contents[lane].has_calls && search->contents[lane].has_tasks != apart)
            search->of_lanes[lane] = add_process(search, lane);
    }
    rows_free(&lanes);
}

static const Content *host_content(const Search *search, size_t process) {
    return &search->contents[search->processes[process].lane];
}

/* In files that were joined end to end, the tasks between two hosts' spans are the earlier's, unless the
 * writer puts its tasks first. False when the file is not laid out so. */
static bool place_tasks_by_position(const Search *search) {
    const uint32_t *spans_before = search->chrome->spans_before;
    size_t tasks = search->trace->task_count, last = search->count - 1;
    for (size_t i = 0; i < last; i++)
        if (host_content(search, i)->last > host_content(search, i + 1)->first)
            return false;
    bool tasks_first = spans_before[0] <= host_content(search, 0)->first &&
                       spans_before[tasks - 1] <= host_content(search, last)->last;
    uint32_t process = 0;
    for (size_t i = 0; i < tasks; i++) {
        while (process < last && spans_before[i] > (tasks_first ? host_content(search, process)->last
                                                                : host_content(search, process + 1)->first))
            process++;
        search->of_tasks[i] = process;
    }
    return search->of_tasks[0] != process;
}

/* Keeps one process for each id, and lists in `disputed` the ids that several have. */
static void claim(IdMap *owners, IdMap *disputed, int64_t id, uint32_t process, Job *job) {
    if (id != KEY_NULL && process != NO_INDEX && id_map_offer(owners, id, process, job) != process)
        id_map_offer(disputed, id, process, job);
}

static uint32_t sole_owner(const IdMap *owners, const IdMap *disputed, int64_t id) {
    return id_map_get(disputed, id) == NO_INDEX ? id_map_get(owners, id) : NO_INDEX;
}

/* A task is of the one process that has its correlation id, or else of the one that uses its device. False
 * when that leaves some that several could have launched. */
static bool place_tasks_by_launch(const Search *search) {
    const Trace *trace = search->trace;
    IdMap links = {0}, repeated_links = {0}, devices = {0}, shared_devices = {0};
    for (const Span *span = trace->spans; span < trace->spans + trace->span_count; span++)
        if (span->kind == SPAN_API)
            claim(&links, &repeated_links, span->link, search->of_lanes[pid_lane(search, span->lane)],
                  search->job);
    for (size_t i = 0; i < trace->task_count; i++) {
        search->of_tasks[i] = sole_owner(&links, &repeated_links, trace->tasks[i].link);
        if (trace->tasks[i].is_kernel)
            claim(&devices, &shared_devices, trace->tasks[i].device, search->of_tasks[i], search->job);
    }
    bool placed = true;
    for (size_t i = 0; i < trace->task_count; i++) {
        const DeviceTask *task = &trace->tasks[i];
        uint32_t process = search->of_tasks[i] != NO_INDEX
                               ? search->of_tasks[i]
                               : sole_owner(&devices, &shared_devices, task->device);
        placed &= process != NO_INDEX || id_map_get(&repeated_links, task->link) == NO_INDEX;
        search->of_tasks[i] = process == NO_INDEX ? 0 : process;
    }
    id_map_free(&links);
    id_map_free(&repeated_links);
    id_map_free(&devices);
    id_map_free(&shared_devices);
    return placed;
}

/* A process that made calls and ran no kernel, such as a loader's worker, is no rank. */
static void drop_idle_hosts(Search *search) {
    const Trace *trace = search->trace;
    uint32_t *numbers = mem_alloc(search->count, sizeof *numbers), kept = 0;
    for (size_t i = 0; i < trace->task_count; i++)
        numbers[search->of_tasks[i]] |= trace->tasks[i].is_kernel;
    for (size_t i = 0; i < search->count; i++) {
        ChromeProcess process = search->processes[i];
        search->of_lanes[process.lane] = numbers[i] = numbers[i] ? kept++ : NO_INDEX;
        if (numbers[i] != NO_INDEX)
            search->processes[numbers[i]] = process;
    }
    for (size_t i = 0; i < trace->task_count; i++)
        search->of_tasks[i] = numbers[search->of_tasks[i]];
    search->count = kept;
    free(numbers);
}

static bool find_by_hosts(Search *search) {
    list_hosts(search);
    if (search->count < 2 || search->trace->task_count == 0)
        return false;
    if (host_content(search, 0)->has_tasks)
        place_tasks_by_lane(search);
    else if (!place_tasks_by_position(search) && !place_tasks_by_launch(search))
        search->chrome->hosts_mingle = true;
    if (search->chrome->hosts_mingle)
        return false;
    drop_idle_hosts(search);
    return search->count > 1;
}

/* Gives the threads their pids' processes, and the processes the ranks in their names. */
static void complete(const Search *search) {
    const Trace *trace = search->trace;
    uint64_t strays = 0;
    for (uint32_t lane = 0; lane < trace->lane_count; lane++) {
        uint32_t process = search->of_lanes[lane] = search->of_lanes[pid_lane(search, lane)];
        strays += process == NO_INDEX && search->contents[lane].has_spans;
        if (process != NO_INDEX && pid_lane(search, lane) == lane &&
            search->processes[process].rank == KEY_NULL)
            search->processes[process].rank = chrome_rank_in(trace_text(trace, trace->lanes[lane].name));
    }
    job_note_of(search->job, SEVERITY_INFO, strays, search->chrome->file,
                "a process that launched no kernel is of none of the file's ranks, and is left out");
}

ChromeProcess *chrome_find_processes(ChromeTrace *chrome, TraceParts *parts) {
    const Trace *trace = chrome->trace;
    Job *job = chrome->job;
    Search search = {chrome,
                     trace,
                     budget_zeroed(trace->lane_count, sizeof(Content), job),
                     budget_alloc(trace->lane_count, sizeof(uint32_t), job),
                     budget_alloc(trace->task_count, sizeof(uint32_t), job),
                     .job = job};
    bool found = false;
    if (search.contents && search.of_lanes && search.of_tasks && trace->lane_count > 0) {
        list_contents(&search);
        start_over(&search);
        if (!(found = find_by_labels(&search))) {
            start_over(&search);
            found = trace->launches_nest ? find_by_hosts(&search) : find_by_packed_pids(&search);
        }
    }
    if (found && !job_stopped(job)) {
        complete(&search);
        parts->of_lanes = search.of_lanes;
        parts->of_tasks = search.of_tasks;
    } else {
        free(search.processes);
        search.processes = NULL;
        search.count = 0;
        add_process(&search, NO_INDEX);
        budget_free(search.of_lanes);
        budget_free(search.of_tasks);
    }
    budget_free(search.contents);
    parts->process_count = search.count;
    return search.processes;
}
