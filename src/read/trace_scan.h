/* Streams the events of a Chrome trace, plain or gzip: a bare array, an object with `traceEvents`, or one
 * event after another without brackets.
 *
 * It is not cJSON, which would round timestamps and refuse the damaged files that users really have.
 * Every intact event is delivered. A damaged one is repaired if it can be, and each kind of damage becomes
 * one notice with its count and first offset. */
#pragma once

#include "read/input.h"
#include "read/trace_sink.h"

/* Parses on several threads. Events and members are delivered on just one, in the file's order. */
bool trace_scan(const Input *input, const TraceSink *sink, Job *job);
/* The plain twin, which defines the result: one thread parses each event as it comes to it. */
bool trace_scan_plain(const Input *input, const TraceSink *sink, Job *job);
