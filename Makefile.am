AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/include -Igenerated -DTHEME_DIR='"$(themedir)"' \
    $(CORE_CFLAGS) $(CMOCKA_CFLAGS) $(filter-out -D_XOPEN_SOURCE%,$(NCURSES_CFLAGS))
AM_CFLAGS = -std=c11 -pthread $(WARNINGS)
ARFLAGS = cr
ENGINE = libopscope.a $(CORE_LIBS)

bin_PROGRAMS = opscope
noinst_PROGRAMS = opscope-demo opscope-reference
noinst_LIBRARIES = libopscope.a

# Every layer below the commands and screens, so that tests link it without curses.
libopscope_a_SOURCES = \
    src/base/budget.c \
    src/base/buffer.c \
    src/base/debug.c \
    src/base/job.c \
    src/base/mem.c \
    src/base/notices.c \
    src/base/number.c \
    src/base/output_file.c \
    src/base/parallel.c \
    src/base/path.c \
    src/base/pattern.c \
    src/base/text.c \
    src/table/beside.c \
    src/table/builder.c \
    src/table/catalog.c \
    src/table/cell.c \
    src/table/column.c \
    src/table/concat.c \
    src/table/dict.c \
    src/table/id_map.c \
    src/table/project.c \
    src/table/schema.c \
    src/table/subset.c \
    src/table/table.c \
    src/table/union.c \
    src/read/csv_cells.c \
    src/read/csv_chunk.c \
    src/read/csv_faults.c \
    src/read/csv_file.c \
    src/read/csv_load.c \
    src/read/csv_scan.c \
    src/read/csv_scan_vector.c \
    src/read/database.c \
    src/read/input.c \
    src/read/json_file.c \
    src/read/records.c \
    src/read/stream.c \
    src/read/trace_event.c \
    src/read/trace_parse.c \
    src/read/trace_repair.c \
    src/read/trace_resume.c \
    src/read/trace_scan.c \
    src/query/aggregate.c \
    src/query/condition.c \
    src/query/condition_filter.c \
    src/query/escape.c \
    src/query/filter_apply.c \
    src/query/filter_parse.c \
    src/query/filter_write.c \
    src/query/group.c \
    src/query/histogram.c \
    src/query/output.c \
    src/query/partition.c \
    src/query/query.c \
    src/query/select.c \
    src/query/sort.c \
    src/query/sql.c \
    src/query/sql_error.c \
    src/query/sql_fields.c \
    src/query/sql_functions.c \
    src/query/sql_memory.c \
    src/query/sql_plan.c \
    src/query/sql_result.c \
    src/query/sql_table.c \
    src/profile/capture.c \
    src/profile/classify.c \
    src/profile/cluster_folder.c \
    src/profile/communication_rows.c \
    src/profile/discover.c \
    src/profile/export_set.c \
    src/profile/frames.c \
    src/profile/iterations.c \
    src/profile/kernel_rows.c \
    src/profile/kernel_schema.c \
    src/profile/kernels.c \
    src/profile/launches.c \
    src/profile/memory_rows.c \
    src/profile/memory_steps.c \
    src/profile/op_type.c \
    src/profile/other_files.c \
    src/profile/other_tables.c \
    src/profile/path_pattern.c \
    src/profile/profile.c \
    src/profile/profile_tables.c \
    src/profile/refuse.c \
    src/profile/registry.c \
    src/profile/scene.c \
    src/profile/table_dispatch.c \
    src/profile/walk.c \
    src/profile/ascend/communication_db.c \
    src/profile/ascend/communication_json.c \
    src/profile/ascend/device_clock.c \
    src/profile/ascend/export_csv.c \
    src/profile/ascend/export_db.c \
    src/profile/ascend/export_db_kernels.c \
    src/profile/ascend/export_db_trace.c \
    src/profile/ascend/identity.c \
    src/profile/ascend/kernel_csv.c \
    src/profile/ascend/memory_csv.c \
    src/profile/ascend/memory_db.c \
    src/profile/ascend/op_basic_csv.c \
    src/profile/ascend/operator_csv.c \
    src/profile/ascend/plain_csv.c \
    src/profile/ascend/plain_db.c \
    src/profile/ascend/plain_db_columns.c \
    src/profile/ascend/plain_names.c \
    src/profile/ascend/step_time.c \
    src/profile/ascend/step_trace_csv.c \
    src/profile/ascend/step_trace_db.c \
    src/profile/ascend/step_trace_json.c \
    src/profile/mindspore/aicore.c \
    src/profile/mindspore/aicpu.c \
    src/profile/mindspore/analyser.c \
    src/profile/mindspore/cluster_hccl.c \
    src/profile/mindspore/cluster_steps.c \
    src/profile/mindspore/directory.c \
    src/profile/mindspore/dynamic_shape.c \
    src/profile/mindspore/flat_capture.c \
    src/profile/mindspore/gpu_cpu.c \
    src/profile/mindspore/grid.c \
    src/profile/mindspore/grid_read.c \
    src/profile/mindspore/kernels.c \
    src/profile/mindspore/pipeline.c \
    src/profile/mindspore/queues.c \
    src/profile/mindspore/records.c \
    src/profile/mindspore/reported.c \
    src/profile/mindspore/resources.c \
    src/profile/mindspore/step_trace.c \
    src/profile/mindspore/steps.c \
    src/profile/kineto/collectives.c \
    src/profile/kineto/memory.c \
    src/profile/kineto/scan.c \
    src/profile/raw/counters.c \
    src/profile/raw/coverage.c \
    src/profile/raw/host_records.c \
    src/profile/raw/kernel_table.c \
    src/profile/raw/launches.c \
    src/profile/raw/match.c \
    src/profile/raw/parse.c \
    src/profile/raw/settings.c \
    src/profile/raw/task_log.c \
    src/profile/raw/tensors.c \
    src/profile/raw/ts_track.c \
    src/profile/trace/chrome.c \
    src/profile/trace/chrome_finish.c \
    src/profile/trace/chrome_identify.c \
    src/profile/trace/chrome_spans.c \
    src/profile/trace/match.c \
    src/profile/trace/stack_writer.c \
    src/profile/trace/trace.c \
    src/profile/trace/trace_cache.c \
    src/profile/trace/trace_link.c \
    src/profile/trace/trace_nest.c \
    src/profile/trace/trace_tables.c \
    src/analyse/host_groups.c \
    src/analyse/listings.c \
    src/analyse/live_memory.c \
    src/analyse/op_groups.c \
    src/analyse/overview.c \
    src/analyse/session.c \
    src/analyse/stack_folded.c \
    src/analyse/stack_samples.c \
    src/analyse/stack_tree.c \
    src/analyse/steps.c

opscope_SOURCES = \
    src/cli/commands.c \
    src/cli/main.c \
    src/cli/messages.c \
    src/cli/options.c \
    src/cli/report.c \
    src/cli/stacks.c \
    src/tui/absence.c \
    src/tui/app.c \
    src/tui/background.c \
    src/tui/chooser_view.c \
    src/tui/chrome.c \
    src/tui/command.c \
    src/tui/details.c \
    src/tui/draw.c \
    src/tui/help_view.c \
    src/tui/keys.c \
    src/tui/memory_curve.c \
    src/tui/navigate.c \
    src/tui/overview_banner.c \
    src/tui/page_view.c \
    src/tui/prompt.c \
    src/tui/share.c \
    src/tui/source_file.c \
    src/tui/sql_prompt.c \
    src/tui/stack_pane.c \
    src/tui/stacks_draw.c \
    src/tui/stacks_share.c \
    src/tui/stacks_view.c \
    src/tui/table_complete.c \
    src/tui/table_draw.c \
    src/tui/table_drill.c \
    src/tui/table_edit.c \
    src/tui/table_search.c \
    src/tui/table_share.c \
    src/tui/table_view.c \
    src/tui/task.c \
    src/tui/terminal.c \
    src/tui/theme.c \
    src/tui/view.c
opscope_LDADD = $(ENGINE) $(NCURSES_LIBS)

noinst_HEADERS = \
    include/opscope/base/budget.h \
    include/opscope/base/buffer.h \
    include/opscope/base/debug.h \
    include/opscope/base/job.h \
    include/opscope/base/mem.h \
    include/opscope/base/notices.h \
    include/opscope/base/number.h \
    include/opscope/base/output_file.h \
    include/opscope/base/parallel.h \
    include/opscope/base/path.h \
    include/opscope/base/pattern.h \
    include/opscope/base/text.h \
    include/opscope/table/builder.h \
    include/opscope/table/catalog.h \
    include/opscope/table/cell.h \
    include/opscope/table/column.h \
    include/opscope/table/compose.h \
    include/opscope/table/concat.h \
    include/opscope/table/dict.h \
    include/opscope/table/id_map.h \
    include/opscope/table/schema.h \
    include/opscope/table/table.h \
    include/opscope/read/byte_mask.h \
    include/opscope/read/csv_cells.h \
    include/opscope/read/csv_chunk.h \
    include/opscope/read/csv_faults.h \
    include/opscope/read/csv_file.h \
    include/opscope/read/csv_load.h \
    include/opscope/read/csv_scan.h \
    include/opscope/read/database.h \
    include/opscope/read/input.h \
    include/opscope/read/json_file.h \
    include/opscope/read/plain_number.h \
    include/opscope/read/records.h \
    include/opscope/read/stream.h \
    include/opscope/read/string_scan.h \
    include/opscope/read/trace_event.h \
    include/opscope/read/trace_parse.h \
    include/opscope/read/trace_scan.h \
    include/opscope/query/aggregate.h \
    include/opscope/query/condition.h \
    include/opscope/query/condition_tree.h \
    include/opscope/query/filter.h \
    include/opscope/query/filter_tree.h \
    include/opscope/query/group.h \
    include/opscope/query/histogram.h \
    include/opscope/query/output.h \
    include/opscope/query/partition.h \
    include/opscope/query/query.h \
    include/opscope/query/select.h \
    include/opscope/query/sort.h \
    include/opscope/query/sql.h \
    include/opscope/query/sql_bridge.h \
    include/opscope/profile/capture.h \
    include/opscope/profile/classify.h \
    include/opscope/profile/communication.h \
    include/opscope/profile/discover.h \
    include/opscope/profile/frames.h \
    include/opscope/profile/iterations.h \
    include/opscope/profile/kernel_schema.h \
    include/opscope/profile/kernels.h \
    include/opscope/profile/launches.h \
    include/opscope/profile/memory.h \
    include/opscope/profile/other_tables.h \
    include/opscope/profile/path_pattern.h \
    include/opscope/profile/profile.h \
    include/opscope/profile/provider.h \
    include/opscope/profile/scene.h \
    include/opscope/profile/ascend/device_clock.h \
    include/opscope/profile/ascend/export_csv.h \
    include/opscope/profile/ascend/export_db.h \
    include/opscope/profile/ascend/plain_tables.h \
    include/opscope/profile/ascend/providers.h \
    include/opscope/profile/ascend/table_providers.def \
    include/opscope/profile/ascend/table_providers.h \
    include/opscope/profile/mindspore/analyser.h \
    include/opscope/profile/mindspore/executions.h \
    include/opscope/profile/mindspore/flat_capture.h \
    include/opscope/profile/mindspore/form.h \
    include/opscope/profile/mindspore/grid.h \
    include/opscope/profile/mindspore/mindspore.h \
    include/opscope/profile/mindspore/providers.def \
    include/opscope/profile/mindspore/records.h \
    include/opscope/profile/mindspore/step_trace.h \
    include/opscope/profile/kineto/events.h \
    include/opscope/profile/raw/capture.h \
    include/opscope/profile/raw/providers.def \
    include/opscope/profile/raw/raw.h \
    include/opscope/profile/trace/chrome.h \
    include/opscope/profile/trace/chrome_reader.h \
    include/opscope/profile/trace/match.h \
    include/opscope/profile/trace/providers.h \
    include/opscope/profile/trace/stack_writer.h \
    include/opscope/profile/trace/trace.h \
    include/opscope/analyse/analysers.h \
    include/opscope/analyse/live_memory.h \
    include/opscope/analyse/overview.h \
    include/opscope/analyse/session.h \
    include/opscope/analyse/stacks.h \
    include/opscope/cli/commands.h \
    include/opscope/cli/messages.h \
    include/opscope/cli/options.h \
    include/opscope/tui/absence.h \
    include/opscope/tui/app.h \
    include/opscope/tui/background.h \
    include/opscope/tui/chrome.h \
    include/opscope/tui/command.h \
    include/opscope/tui/commands.def \
    include/opscope/tui/draw.h \
    include/opscope/tui/keys.def \
    include/opscope/tui/keys.h \
    include/opscope/tui/memory_curve.h \
    include/opscope/tui/navigate.h \
    include/opscope/tui/page_view.h \
    include/opscope/tui/prompt.h \
    include/opscope/tui/share.h \
    include/opscope/tui/source_file.h \
    include/opscope/tui/sql_prompt.h \
    include/opscope/tui/stacks_view.h \
    include/opscope/tui/table_view.h \
    include/opscope/tui/task.h \
    include/opscope/tui/terminal.h \
    include/opscope/tui/theme.h \
    include/opscope/tui/tui.h \
    include/opscope/tui/view.h

opscope_demo_SOURCES = \
    tools/demo/communication_json.c \
    tools/demo/communication_json.h \
    tools/demo/device.c \
    tools/demo/device.h \
    tools/demo/kernel_csv.c \
    tools/demo/kernel_csv.h \
    tools/demo/main.c \
    tools/demo/memory_csv.c \
    tools/demo/memory_csv.h \
    tools/demo/model.c \
    tools/demo/model.h \
    tools/demo/output.c \
    tools/demo/output.h \
    tools/demo/rank_info.c \
    tools/demo/rank_info.h \
    tools/demo/schedule.c \
    tools/demo/schedule.h \
    tools/demo/source.c \
    tools/demo/source.h \
    tools/demo/trace_json.c \
    tools/demo/trace_json.h
opscope_demo_LDADD =

opscope_reference_SOURCES = tools/reference/main.c
opscope_reference_LDADD = $(ENGINE)

reference: opscope-demo opscope-reference
	rm -rf reference-demo && ./opscope-demo reference-demo >/dev/null
	./opscope-reference reference-demo >tables.md && mv tables.md $(srcdir)/docs/tables.md
	rm -rf reference-demo

dist_doc_DATA = README.md $(wildcard $(srcdir)/docs/*.md)

themedir = $(pkgdatadir)/themes
dist_theme_DATA = themes/default.json themes/monochrome.json

man_MANS = man/opscope.1
KEY_TABLES = include/opscope/tui/keys.def include/opscope/tui/commands.def

BUILT_SOURCES = generated/version.h generated/themes.h
CLEANFILES = $(BUILT_SOURCES) $(man_MANS) $(EXTRA_PROGRAMS)
EXTRA_DIST = bootstrap man/opscope.1.in build-aux/embed-themes.awk build-aux/fill-manual.awk \
    build-aux/version.sh tests/run.sh tests/lib.sh tests/mindspore_lib.sh tests/screen_lib.sh \
    tests/tables_lib.sh $(SHELL_TESTS) tools/bench/run.sh

# Rewritten only when the commit changes, so that nothing is rebuilt for it otherwise.
generated/version.h: FORCE
	@$(MKDIR_P) generated && $(SHELL) $(srcdir)/build-aux/version.sh $(srcdir) $(VERSION) >$@.new
	@cmp -s $@.new $@ && rm $@.new || mv $@.new $@

# The themes are also built in, so that the binary works wherever it is copied.
generated/themes.h: $(dist_theme_DATA) build-aux/embed-themes.awk
	$(AM_V_GEN)$(MKDIR_P) generated && $(AWK) -f $(srcdir)/build-aux/embed-themes.awk $(filter %.json,$^) >$@

man/opscope.1: $(KEY_TABLES) man/opscope.1.in build-aux/fill-manual.awk
	$(AM_V_GEN)$(MKDIR_P) man && $(AWK) -v version=$(VERSION) -v themedir='$(themedir)' -v docdir='$(docdir)' \
	    -f $(srcdir)/build-aux/fill-manual.awk $(filter-out %.awk,$^) >$@

dist-hook: generated/version.h
	sed -n 's/.*OPSCOPE_COMMIT "\(.*\)"/\1/p' generated/version.h >$(distdir)/.commit

# Each is built from the source of its name, and linked with LDADD.
if HAVE_CMOCKA
check_PROGRAMS = \
    tests/unit/cancel_test \
    tests/unit/catalog_test \
    tests/unit/csv_test \
    tests/unit/engine_test \
    tests/unit/filter_test \
    tests/unit/forms_test \
    tests/unit/histogram_test \
    tests/unit/job_test \
    tests/unit/number_test \
    tests/unit/scanner_test \
    tests/unit/sql_test \
    tests/unit/text_test \
    tests/unit/trace_test
check_LIBRARIES = libsupport.a
libsupport_a_SOURCES = tests/unit/support.c tests/unit/support.h tests/unit/sql_support.h
LDADD = libsupport.a $(ENGINE) $(CMOCKA_LIBS)
endif

EXTRA_PROGRAMS = opscope-bench opscope-raw-capture
opscope_raw_capture_SOURCES = tools/bench/raw_capture.c
opscope_raw_capture_LDADD =
opscope_bench_SOURCES = tools/bench/engine.c
opscope_bench_LDADD = $(ENGINE)

bench: opscope opscope-demo opscope-bench opscope-raw-capture
	bash $(srcdir)/tools/bench/run.sh $(abs_builddir) $(abs_srcdir)

SHELL_TESTS = $(wildcard $(srcdir)/tests/cli/*.sh $(srcdir)/tests/screen/*.sh)

check-local: $(check_PROGRAMS) $(bin_PROGRAMS) $(noinst_PROGRAMS) $(man_MANS)
if !HAVE_CMOCKA
	@echo "cmocka was not found by configure, so the unit tests cannot be built" >&2; exit 1
endif
	OPSCOPE=$(abs_builddir)/opscope OPSCOPE_DEMO=$(abs_builddir)/opscope-demo \
	    bash $(srcdir)/tests/run.sh $(SHELL_TESTS) $(addprefix ./,$(check_PROGRAMS))

.PHONY: FORCE bench reference
