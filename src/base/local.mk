noinst_LTLIBRARIES += libbase.la
libbase_la_SOURCES = \
	src/base/micros.h \
	src/base/problem.c src/base/problem.h \
	src/base/span.h \
	src/base/varint.h
