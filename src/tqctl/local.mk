bin_PROGRAMS += tqctl
dist_man_MANS += man/tqctl.1
recipesdir = $(docdir)
dist_recipes_DATA = docs/recipes.md

tqctl_SOURCES = \
	src/tqctl/main.c \
	src/tqctl/commands/change.c \
	src/tqctl/commands/cluster.c \
	src/tqctl/commands/completion.c \
	src/tqctl/commands/completion_scripts.c src/tqctl/commands/completion_scripts.h \
	src/tqctl/commands/configure.c \
	src/tqctl/commands/export.c \
	src/tqctl/commands/follow.c src/tqctl/commands/follow.h \
	src/tqctl/commands/help.c src/tqctl/commands/help.h \
	src/tqctl/commands/history.c \
	src/tqctl/commands/import.c \
	src/tqctl/commands/list.c \
	src/tqctl/commands/next.c \
	src/tqctl/commands/present.c src/tqctl/commands/present.h \
	src/tqctl/commands/raw.c \
	src/tqctl/commands/schedule.c \
	src/tqctl/commands/stats.c \
	src/tqctl/commands/take.c \
	src/tqctl/commands/top.c \
	src/tqctl/commands/upcoming.c src/tqctl/commands/upcoming.h \
	src/tqctl/commands/wait.c \
	src/tqctl/commands/watch.c \
	src/tqctl/common/arguments.c src/tqctl/common/arguments.h \
	src/tqctl/common/command.c src/tqctl/common/command.h \
	src/tqctl/common/daemon.c src/tqctl/common/daemon.h \
	src/tqctl/common/input.c src/tqctl/common/input.h \
	src/tqctl/common/options.c src/tqctl/common/options.h \
	src/tqctl/common/scheduling.c src/tqctl/common/scheduling.h \
	src/tqctl/common/selection.c src/tqctl/common/selection.h \
	src/tqctl/common/settings.c src/tqctl/common/settings.h \
	src/tqctl/common/slips.c src/tqctl/common/slips.h \
	src/tqctl/common/survey.c src/tqctl/common/survey.h \
	src/tqctl/common/values.c \
	src/tqctl/output/clock.c src/tqctl/output/clock.h \
	src/tqctl/output/details.c src/tqctl/output/details.h \
	src/tqctl/output/entry.c src/tqctl/output/entry.h \
	src/tqctl/output/event.c src/tqctl/output/event.h \
	src/tqctl/output/message.c src/tqctl/output/message.h \
	src/tqctl/output/owner.c src/tqctl/output/owner.h \
	src/tqctl/output/progress.c src/tqctl/output/progress.h \
	src/tqctl/output/prometheus.c \
	src/tqctl/output/queues.c src/tqctl/output/queues.h \
	src/tqctl/output/report.c src/tqctl/output/report.h \
	src/tqctl/output/rows.c src/tqctl/output/rows.h \
	src/tqctl/output/run.c src/tqctl/output/run.h \
	src/tqctl/output/screen.c src/tqctl/output/screen.h \
	src/tqctl/output/stats.c src/tqctl/output/stats.h \
	src/tqctl/output/text.c src/tqctl/output/text.h \
	src/tqctl/output/times.c src/tqctl/output/times.h
# libtq's objects are linked in, however the library itself is built. Scripts start tqctl once for
# each timer, and every shared library would add to that time.
tqctl_LDADD = $(libtq_la_OBJECTS) libcalendar.la libbase.la
tqctl_LDFLAGS = -pthread
EXTRA_tqctl_DEPENDENCIES = $(libtq_la_OBJECTS)

include src/tqctl/worker/local.mk
include src/tqctl/cron/local.mk

bashcompletiondir = $(datadir)/bash-completion/completions
zshcompletiondir = $(datadir)/zsh/site-functions
bashcompletion_DATA = completion/tqctl
zshcompletion_DATA = completion/_tqctl
CLEANFILES += $(bashcompletion_DATA) $(zshcompletion_DATA)

completion/tqctl: tqctl$(EXEEXT)
	$(AM_V_GEN)$(MKDIR_P) completion && ./tqctl$(EXEEXT) completion bash >$@.tmp && mv $@.tmp $@
completion/_tqctl: tqctl$(EXEEXT)
	$(AM_V_GEN)$(MKDIR_P) completion && ./tqctl$(EXEEXT) completion zsh >$@.tmp && mv $@.tmp $@
