noinst_LTLIBRARIES += libcalendar.la
libcalendar_la_SOURCES = \
	src/calendar/civil.c src/calendar/civil.h \
	src/calendar/cron.c src/calendar/cron.h \
	src/calendar/cron_dialect.c src/calendar/cron_dialect.h \
	src/calendar/cron_field.c src/calendar/cron_field.h \
	src/calendar/cron_line.c src/calendar/cron_line.h \
	src/calendar/cron_parse.c \
	src/calendar/crontab.c src/calendar/crontab.h \
	src/calendar/decimal.c src/calendar/decimal.h \
	src/calendar/duration.c src/calendar/duration.h \
	src/calendar/forms.c src/calendar/forms.h \
	src/calendar/instant.c src/calendar/instant.h \
	src/calendar/offsets.c src/calendar/offsets.h \
	src/calendar/pattern.c src/calendar/pattern.h \
	src/calendar/period.h \
	src/calendar/text.c src/calendar/text.h \
	src/calendar/tz_rule.c src/calendar/tz_rule.h \
	src/calendar/tzif.c src/calendar/tzif.h \
	src/calendar/when.c src/calendar/when.h \
	src/calendar/written.c src/calendar/written.h \
	src/calendar/zone.c src/calendar/zone.h \
	src/calendar/zoneinfo.c src/calendar/zoneinfo.h
