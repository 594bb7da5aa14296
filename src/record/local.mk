check_LTLIBRARIES += librecord.la
librecord_la_SOURCES = \
	src/record/change.h \
	src/record/image.h \
	src/record/layout.h \
	src/record/read.c \
	src/record/record.h \
	src/record/write.c
