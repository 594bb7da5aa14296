noinst_LTLIBRARIES += libengine.la
libengine_la_SOURCES = \
	src/engine/change.h \
	src/engine/timer_list.c src/engine/timer_list.h \
	src/engine/timer_queue.c src/engine/timer_queue.h
