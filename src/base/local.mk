noinst_LTLIBRARIES += libbase.la
libbase_la_SOURCES = \
	src/base/bitmap.h \
	src/base/block.c src/base/block.h \
	src/base/budget.c src/base/budget.h \
	src/base/budget_buffer.c src/base/budget_buffer.h \
	src/base/buffer.c src/base/buffer.h \
	src/base/json_escape.h \
	src/base/json_scan.c src/base/json_scan.h \
	src/base/json_text.h \
	src/base/json_write.c src/base/json_write.h \
	src/base/list.h \
	src/base/micros.h \
	src/base/poison.h \
	src/base/prefetch.h \
	src/base/problem.c src/base/problem.h \
	src/base/siphash.c src/base/siphash.h \
	src/base/slab.c src/base/slab.h \
	src/base/span.h \
	src/base/suggest.c src/base/suggest.h \
	src/base/table.c src/base/table.h \
	src/base/treap.c src/base/treap.h \
	src/base/utf8.h \
	src/base/varint.h
