bin_PROGRAMS += tqctl
dist_man_MANS += man/tqctl.1
recipesdir = $(docdir)
dist_recipes_DATA = docs/recipes.md

tqctl_SOURCES = \
	src/tqctl/arguments.c src/tqctl/arguments.h \
	src/tqctl/change.c \
	src/tqctl/clock.c src/tqctl/clock.h \
	src/tqctl/commands.c src/tqctl/commands.h \
	src/tqctl/completion.c \
	src/tqctl/consumer.c src/tqctl/consumer.h \
	src/tqctl/daemon.c src/tqctl/daemon.h \
	src/tqctl/entry.c src/tqctl/entry.h \
	src/tqctl/help.c \
	src/tqctl/import.c \
	src/tqctl/input.c src/tqctl/input.h \
	src/tqctl/job.c src/tqctl/job.h \
	src/tqctl/list.c \
	src/tqctl/main.c \
	src/tqctl/next.c \
	src/tqctl/options.c src/tqctl/options.h \
	src/tqctl/present.c src/tqctl/present.h \
	src/tqctl/progress.c src/tqctl/progress.h \
	src/tqctl/prometheus.c \
	src/tqctl/raw.c \
	src/tqctl/report.c src/tqctl/report.h \
	src/tqctl/rows.c src/tqctl/rows.h \
	src/tqctl/schedule.c \
	src/tqctl/screen.c src/tqctl/screen.h \
	src/tqctl/selection.c src/tqctl/selection.h \
	src/tqctl/stats.c src/tqctl/stats.h \
	src/tqctl/text.c src/tqctl/text.h \
	src/tqctl/top.c \
	src/tqctl/upcoming.c src/tqctl/upcoming.h \
	src/tqctl/values.c \
	src/tqctl/wait.c \
	src/tqctl/watch.c \
	src/tqctl/when.c src/tqctl/when.h \
	src/tqctl/work.c
# libtq's objects are linked in, however the library itself is built. Scripts start tqctl once for
# each timer, and every shared library would add to that time.
tqctl_LDADD = $(libtq_la_OBJECTS) libcalendar.la libbase.la
tqctl_LDFLAGS = -pthread
EXTRA_tqctl_DEPENDENCIES = $(libtq_la_OBJECTS)

bashcompletiondir = $(datadir)/bash-completion/completions
zshcompletiondir = $(datadir)/zsh/site-functions
bashcompletion_DATA = completion/tqctl
zshcompletion_DATA = completion/_tqctl
CLEANFILES += $(bashcompletion_DATA) $(zshcompletion_DATA)

completion/tqctl: tqctl$(EXEEXT)
	$(AM_V_GEN)$(MKDIR_P) completion && ./tqctl$(EXEEXT) completion bash >$@.tmp && mv $@.tmp $@
completion/_tqctl: tqctl$(EXEEXT)
	$(AM_V_GEN)$(MKDIR_P) completion && ./tqctl$(EXEEXT) completion zsh >$@.tmp && mv $@.tmp $@
