include $(srcdir)/sources.am

# A new source file needs no line here: the lists follow the tree.
$(srcdir)/sources.am: FORCE
	@$(SHELL) $(srcdir)/build-aux/list-sources.sh $(srcdir)

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src -I$(srcdir)/tests/lib -Igenerated -DTHEME_DIR='"$(themedir)"' \
    $(CORE_CFLAGS) $(CMOCKA_CFLAGS) $(filter-out -D_XOPEN_SOURCE%,$(NCURSES_CFLAGS))
AM_CFLAGS = -std=c11 -pthread $(WARNINGS)
ARFLAGS = cr
ENGINE = libopscope.a $(CORE_LIBS)

bin_PROGRAMS = opscope
noinst_PROGRAMS = opscope-demo opscope-reference
noinst_LIBRARIES = libopscope.a

# Every layer below the commands and screens, so that tests link it without curses.
libopscope_a_SOURCES = $(ENGINE_FILES)

opscope_SOURCES = $(PROGRAM_FILES)
opscope_LDADD = $(ENGINE) $(NCURSES_LIBS)

noinst_HEADERS = $(HEADER_FILES)

opscope_demo_SOURCES = $(DEMO_FILES)
opscope_demo_LDADD =

opscope_reference_SOURCES = tools/reference/main.c tools/reference/rule_table.c tools/reference/rule_table.h
opscope_reference_LDADD = $(ENGINE)

reference: opscope opscope-demo opscope-reference
	bash $(srcdir)/tools/reference/picture.sh . <$(srcdir)/README.md >README.new && mv README.new $(srcdir)/README.md
	rm -rf reference-demo && ./opscope-demo reference-demo >/dev/null
	./opscope-reference reference-demo >tables.md && mv tables.md $(srcdir)/docs/tables.md
	rm -rf reference-demo
	./opscope-reference --findings <$(srcdir)/docs/findings.md >findings.md && mv findings.md $(srcdir)/docs/findings.md
	./opscope-reference --recording <$(srcdir)/docs/recording.md >recording.md && mv recording.md $(srcdir)/docs/recording.md

dist_doc_DATA = README.md CHANGELOG.md $(wildcard $(srcdir)/docs/*.md)
devdocdir = $(docdir)/dev
dist_devdoc_DATA = $(wildcard $(srcdir)/docs/dev/*.md)

themedir = $(pkgdatadir)/themes
dist_theme_DATA = themes/default.json themes/light.json themes/colorblind.json themes/monochrome.json

man_MANS = man/opscope.1
KEY_TABLES = src/tui/core/keys.def src/tui/core/commands.def

BUILT_SOURCES = generated/version.h generated/themes.h generated/xterm.h generated/page.css.h generated/page.js.h
CLEANFILES = $(BUILT_SOURCES) $(man_MANS) $(EXTRA_PROGRAMS)
# Whole folders, without what a build inside the checkout leaves in them.
EXTRA_DIST = bootstrap man/opscope.1.in src/tui/term/xterm.terminfo src/cli/document/page.css src/cli/document/page.js \
    $(wildcard $(srcdir)/build-aux/*.awk $(srcdir)/build-aux/*.sh) \
    $(shell cd $(srcdir) && find docs tests tools -type f ! -path '*/.*' ! -name '*.o' ! -name '*_test' ! -name '*~')

# Rewritten only when the commit changes, so that nothing is rebuilt for it otherwise.
generated/version.h: FORCE
	@$(MKDIR_P) generated && $(SHELL) $(srcdir)/build-aux/version.sh $(srcdir) $(VERSION) >$@.new
	@cmp -s $@.new $@ && rm $@.new || mv $@.new $@

# The themes are also built in, so that the binary works wherever it is copied.
generated/themes.h: $(dist_theme_DATA) build-aux/embed-themes.awk
	$(AM_V_GEN)$(MKDIR_P) generated && $(AWK) -f $(srcdir)/build-aux/embed-themes.awk $(filter %.json,$^) >$@

# The compiled description as lines of quoted hexadecimal. `tic -Q1` prints the same, but only from ncurses 6 on.
generated/xterm.h: src/tui/term/xterm.terminfo
	$(AM_V_GEN)$(MKDIR_P) $@.d && $(TIC) -o $@.d $< && od -An -v -tx1 $@.d/*/opscope >$@.d/hex && \
	    sed 's/ //g; s/.*/"&"/' $@.d/hex >$@ && rm -r $@.d

# The style and the script of an HTML page, as the initialisers of arrays.
generated/page.css.h: src/cli/document/page.css
generated/page.js.h: src/cli/document/page.js
generated/page.css.h generated/page.js.h:
	$(AM_V_GEN)$(MKDIR_P) generated && od -An -v -tu1 $^ | sed 's/[0-9][0-9]*/&,/g' >$@

# BUILT_SOURCES serves only `all`, `check` and `install`.
$(opscope_OBJECTS): | $(BUILT_SOURCES)

man/opscope.1: $(KEY_TABLES) man/opscope.1.in build-aux/fill-manual.awk
	$(AM_V_GEN)$(MKDIR_P) man && $(AWK) -v version=$(VERSION) -v themedir='$(themedir)' -v docdir='$(docdir)' \
	    -f $(srcdir)/build-aux/fill-manual.awk $(filter-out %.awk,$^) >$@

dist-hook: generated/version.h
	sed -n 's/.*OPSCOPE_COMMIT "\(.*\)"/\1/p' generated/version.h >$(distdir)/.commit

# Each is built from the source of its name, and linked with LDADD.
if HAVE_CMOCKA
check_PROGRAMS = $(UNIT_TESTS)
check_LIBRARIES = libsupport.a
libsupport_a_SOURCES = tests/lib/support.c tests/lib/support.h tests/lib/sql_support.h
LDADD = libsupport.a $(ENGINE) $(CMOCKA_LIBS)
tests_app_cancel_test_LDFLAGS = -Wl,--wrap=job_stopped
tests_analyse_graph_simulator_test_SOURCES = tests/analyse/graph/simulator_test.c \
    tests/analyse/graph/program.c tests/analyse/graph/simulator.c
endif

EXTRA_PROGRAMS = opscope-terminal opscope-bench opscope-raw-capture opscope-redraw
opscope_raw_capture_SOURCES = tools/bench/raw_capture.c
opscope_raw_capture_LDADD =
opscope_terminal_SOURCES = tools/bench/terminal.c tools/bench/explorer.c tools/bench/explorer.h
opscope_terminal_LDADD = $(ENGINE) -lutil
opscope_bench_SOURCES = tools/bench/engine.c
opscope_bench_LDADD = $(ENGINE)
opscope_redraw_SOURCES = tools/bench/redraw.c tools/bench/explorer.c tools/bench/explorer.h
opscope_redraw_LDADD = $(ENGINE) -lutil

bench: opscope opscope-demo $(EXTRA_PROGRAMS)
	bash $(srcdir)/tools/bench/run.sh $(abs_builddir) $(abs_srcdir)

SHELL_TESTS = $(sort $(shell find $(srcdir)/tests -name '*.sh' ! -path '*/tests/lib/*' ! -path '*/tests/fuzz/*' \
    ! -path '*/tests/package/*'))
RUN_TESTS = OPSCOPE=$(abs_builddir)/opscope OPSCOPE_DEMO=$(abs_builddir)/opscope-demo bash $(srcdir)/tests/lib/run.sh

check-local: $(check_PROGRAMS) $(STARVE_TOOLS) $(bin_PROGRAMS) $(noinst_PROGRAMS) $(man_MANS)
if !HAVE_CMOCKA
	@echo "cmocka was not found by configure, so the unit tests cannot be built" >&2; exit 1
endif
	$(RUN_TESTS) $(SHELL_TESTS) $(addprefix ./,$(check_PROGRAMS))

# For a build with -fsanitize=thread, in which `make check` takes minutes: the tests that share work between threads.
THREAD_UNITS = $(patsubst %,tests/%_test,app/cancel table/catalog read/csv read/database query/fast_paths \
    base/job query/sql formats/chrome/ahead)
THREAD_SHELL_TESTS = $(patsubst %,$(srcdir)/tests/%.sh,cli/jobs cli/usage formats/ascend/databases \
    formats/ascend/raw tui/core/loading)

check-threads: $(THREAD_UNITS) $(bin_PROGRAMS) $(noinst_PROGRAMS)
	TSAN_OPTIONS=halt_on_error=1 $(RUN_TESTS) $(THREAD_SHELL_TESTS) $(addprefix ./,$(THREAD_UNITS))

include $(srcdir)/tests/fuzz/fuzz.am
include $(srcdir)/tests/starve/starve.am
include $(srcdir)/tools/package/package.am

.PHONY: FORCE test-programs check-aarch64 check-static check-install check-threads bench reference
