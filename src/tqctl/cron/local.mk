dist_man_MANS += man/tqctl-crontab.1 man/tqctl-run.1
crondocdir = $(docdir)
dist_crondoc_DATA = docs/cron.md
system_unit_templates += systemd/tqd-runner@.service
user_unit_templates += systemd/user/tqd-runner.service systemd/user/tqd-user-runner.service

tqctl_SOURCES += \
	src/tqctl/cron/account.c src/tqctl/cron/account.h \
	src/tqctl/cron/assignment.c src/tqctl/cron/assignment.h \
	src/tqctl/cron/boot.c src/tqctl/cron/boot.h \
	src/tqctl/cron/crontab.c \
	src/tqctl/cron/editor.c src/tqctl/cron/editor.h \
	src/tqctl/cron/launch.c src/tqctl/cron/launch.h \
	src/tqctl/cron/mail.c src/tqctl/cron/mail.h \
	src/tqctl/cron/payload.c src/tqctl/cron/payload.h \
	src/tqctl/cron/plan.c src/tqctl/cron/plan.h \
	src/tqctl/cron/plan_print.c src/tqctl/cron/plan_print.h \
	src/tqctl/cron/reader.c src/tqctl/cron/reader.h \
	src/tqctl/cron/run.c \
	src/tqctl/cron/runner.c \
	src/tqctl/cron/source.c src/tqctl/cron/source.h \
	src/tqctl/cron/timers.c src/tqctl/cron/timers.h
