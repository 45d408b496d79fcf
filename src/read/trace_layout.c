#include "read/trace_layout.h"

#include <string.h>

#include "base/vectorise.h"

enum { JOINT_BYTES = sizeof(((ByteRanges *)NULL)->lowest) };
_Static_assert((int)JOINT_BYTES <= (int)INPUT_PADDING, "a joint is compared whole");

/* A joint that is being learnt from the text at `start`. */
typedef struct {
    Joint joint;
    Progress progress;
    uint64_t varying; /* a bit for each byte that may be any digit */
    const char *start;
    bool holds_values;
} Draft;

static void set_ranges(ByteRanges *ranges, const char *start, size_t length, uint64_t varying) {
    for (size_t i = 0; i < JOINT_BYTES; i++) {
        bool varies = varying >> i & 1;
        ranges->lowest[i] = varies ? '0' : (unsigned char)start[i];
        ranges->leeway[i] = i >= length ? UINT8_MAX : varies ? 9 : 0;
    }
}

/* The end of a value that is likely to keep its length, or NULL. */
static const char *steady_end(int field, const char *at) {
    if (*at == '"') {
        const char *close = string_scan(at + 1);
        bool steady = field == FIELD_PH || field == FIELD_CAT || field == FIELD_TS || field == FIELD_ID;
        return steady && *close == '"' ? close + 1 : NULL;
    }
    const char *digits = at + (*at == '-'), *end = number_scan(digits);
    bool steady = field == FIELD_TS || (field != FIELD_DUR && !memchr(digits, '.', (size_t)(end - digits)));
    return steady && is_digit(*digits) && (*end == ',' || *end == '}' || skip_space(end) > end) ? end : NULL;
}

/* These three read on into the draft, and return how far. NULL for what only the plain parser handles. */
static const char *learn_value(Draft *draft, int field, const char *at) {
    Joint *joint = &draft->joint;
    bool quoted = *at == '"';
    const char *end =
        draft->holds_values && joint->steady_count < JOINT_FIELDS ? steady_end(field, at) : NULL;
    if (!end) {
        joint->kind = quoted ? JOINT_TO_STRING : JOINT_TO_VALUE;
        joint->field = field;
        return at + quoted;
    }
    for (const char *byte = at; byte < end && byte - draft->start < JOINT_BYTES; byte++)
        draft->varying |= (uint64_t)is_digit(*byte) << (byte - draft->start);
    if (field >= 0) {
        joint->steady[joint->steady_count].field = (uint8_t)field;
        joint->steady[joint->steady_count].start = (uint8_t)(at + quoted - draft->start);
        joint->steady[joint->steady_count++].length = (uint8_t)(end - quoted - (at + quoted));
        joint->present |= UINT64_C(1) << field;
    }
    return end;
}

static const char *learn_member(Draft *draft, const TraceParser *parser, const char *at) {
    Progress *progress = &draft->progress;
    TraceParser own;
    Slice key;
    trace_parser_init(&own, at, parser->end, parser->args);
    if (!trace_parse_key(&own, &key) || own.damage != 0)
        return NULL;
    progress->key = (uint32_t)key.length << 8 | (unsigned char)*key.bytes;
    if (progress->in_args)
        return learn_value(draft, trace_arg_named(parser->args, key), own.at);
    int field = trace_field_named(key);
    if (field == FIRST_ARG) {
        progress->in_args = progress->opens = true;
        return *own.at == '{' ? own.at + 1 : NULL;
    }
    unsigned bit = field >= 0 ? 1U << field : 0;
    if (progress->seen & bit || trace_starts_member(at))
        return NULL;
    progress->seen |= bit;
    return learn_value(draft, field, own.at);
}

static const char *learn_piece(Draft *draft, const TraceParser *parser) {
    const char *at = skip_space(draft->start + draft->joint.length);
    bool is_first = draft->progress.opens;
    draft->progress.opens = false;
    if (*at != '}')
        return is_first     ? learn_member(draft, parser, at)
               : *at == ',' ? learn_member(draft, parser, skip_space(at + 1))
                            : NULL;
    draft->joint.kind = draft->progress.in_args ? JOINT_TO_JOINT : JOINT_TO_END;
    draft->progress.in_args = false;
    return at + 1;
}

/* Takes as many pieces as fit, and leaves room for one byte more. */
static void fill_draft(Draft *draft, const TraceParser *parser) {
    while (draft->joint.kind == JOINT_TO_JOINT) {
        Draft longer = *draft;
        const char *end = learn_piece(&longer, parser);
        if (!end || end - draft->start >= JOINT_BYTES)
            return;
        *draft = longer;
        draft->joint.length = (size_t)(end - draft->start);
    }
}

static Fork *fork_at(Layouts *layouts, Progress progress) {
    Fork *fork = layouts->forks + 1, *end = layouts->forks + layouts->fork_count;
    while (fork < end &&
           (fork->progress.seen != progress.seen || fork->progress.key != progress.key ||
            fork->progress.in_args != progress.in_args || fork->progress.opens != progress.opens))
        fork++;
    if (fork == end)
        layouts->forks[layouts->fork_count++] = (Fork){progress, NULL, 0};
    return fork;
}

/* Where lengths turn out to vary, a fork stops holding values, which bounds its width. */
static __attribute__((noinline, cold)) Joint *learn(Layouts *layouts, Fork *fork, const TraceParser *parser,
                                                    const char *start) {
    enum { WIDEST_FORK = 16 };
    if (layouts->count == LAYOUT_JOINTS || parser->end - start <= JOINT_BYTES)
        return NULL;
    size_t brace = fork == layouts->forks;
    Draft draft = {
        {.length = brace, .kind = JOINT_TO_JOINT}, fork->progress, 0, start, fork->count < WIDEST_FORK};
    fill_draft(&draft, parser);
    if (draft.joint.length == brace) {
        draft.holds_values = false;
        fill_draft(&draft, parser);
    }
    size_t length = draft.joint.length;
    if (length == brace)
        return NULL;
    /* The next byte shows that a number ends there, or that a value starts. */
    JointKind kind = draft.joint.kind;
    bool ends_in_number = kind == JOINT_TO_JOINT && (is_digit(start[length - 1]) || start[length - 1] == '.');
    draft.varying |= (uint64_t)is_digit(start[length]) << length;
    set_ranges(&draft.joint.text, start, length + (ends_in_number || kind == JOINT_TO_VALUE), draft.varying);
    draft.joint.after = kind == JOINT_TO_END ? layouts->forks : fork_at(layouts, draft.progress);
    fork->count++;
    layouts->joints[layouts->count] = draft.joint;
    return &layouts->joints[layouts->count++];
}

ALWAYS_INLINE Joint *search(Layouts *layouts, Fork *fork, const TraceParser *parser, const char *at) {
    Joint **link = &fork->first;
    while (*link && !within_ranges(at, &(*link)->text))
        link = &(*link)->sibling;
    Joint *found = *link ? *link : learn(layouts, fork, parser, at);
    if (found) {
        *link = found->sibling;
        found->sibling = fork->first;
        fork->first = found;
    }
    return found;
}

static void start_afresh(Layouts *layouts) {
    layouts->forks[0] = (Fork){.progress.opens = true};
    layouts->joints[0] = (Joint){.after = layouts->forks};
    layouts->last = layouts->joints;
    layouts->count = layouts->fork_count = 1;
}

/* No joint holds a NUL, so none stands past the text. The rest of a number such as 1e5 starts no joint, and
 * so sends the event to the plain parser. */
VECTORISED bool layouts_parse_event(Layouts *layouts, TraceParser *parser, TraceEvent *event) {
    if (layouts->count % LAYOUT_JOINTS == 0)
        start_afresh(layouts);
    uint64_t present = event->present = event->escaped = 0;
    const char *at = parser->at;
    for (Joint *joint = layouts->last;;) {
        if (!joint->likely || !within_ranges(at, &joint->likely->text))
            joint->likely = search(layouts, joint->after, parser, at);
        if (!(joint = joint->likely))
            return false;
        for (size_t i = 0, count = joint->steady_count; i < count; i++)
            event->fields[joint->steady[i].field] =
                (Slice){at + joint->steady[i].start, joint->steady[i].length};
        present |= joint->present;
        const char *start = at += joint->length, *end;
        if (joint->kind == JOINT_TO_JOINT)
            continue;
        if (joint->kind == JOINT_TO_END) {
            event->present |= present;
            layouts->last = joint;
            parser->at = at;
            return at <= parser->end;
        }
        bool quoted = joint->kind == JOINT_TO_STRING;
        if (quoted && *(end = string_scan(start)) == '"')
            at = end + 1;
        else if (!quoted && is_digit(*start))
            at = end = number_scan(start);
        else if ((at = trace_parse_field(parser, start - quoted, joint->field, event)))
            continue;
        else
            return false;
        if (joint->field >= 0) {
            event->fields[joint->field] = (Slice){start, (size_t)(end - start)};
            present |= UINT64_C(1) << joint->field;
        }
    }
}

bool layouts_follow_event(Layouts *layouts, TraceParser *parser, const char **next) {
    const size_t quote_and_letter = 2;
    const char *after = parser->at;
    if (layouts->gap.length > 0 && within_ranges(after, &layouts->gap.text)) {
        *next = after + layouts->to_next;
        parser->at = after + layouts->gap.length - quote_and_letter;
        return true;
    }
    *next = skip_space(after + (*after == ','));
    bool followed_well = trace_is_followed_well(parser);
    size_t length = (size_t)(parser->at - after) + quote_and_letter;
    if (followed_well && parser->at < parser->end && length <= JOINT_BYTES) {
        set_ranges(&layouts->gap.text, after, length, 0);
        layouts->gap.text.lowest[length - 1] = 'a';
        layouts->gap.text.leeway[length - 1] = 'z' - 'a';
        layouts->gap.length = length;
        layouts->to_next = (size_t)(*next - after);
    }
    return followed_well;
}
