# What any back end needs. It links without SQLite.
store_child_sources = src/record/change.h src/store/child.c src/store/child.h src/store/wire.h

check_LTLIBRARIES += libstore.la
libstore_la_SOURCES = $(store_child_sources) \
	src/store/spawn.c src/store/spawn.h \
	src/store/sqlite/backend.c src/store/sqlite/backend.h \
	src/store/sqlite/backlog.c src/store/sqlite/backlog.h \
	src/store/sqlite/checksum.h \
	src/store/sqlite/compaction.c src/store/sqlite/compaction.h \
	src/store/sqlite/database.c src/store/sqlite/database.h \
	src/store/sqlite/fail.c src/store/sqlite/fail.h \
	src/store/sqlite/files.c src/store/sqlite/files.h \
	src/store/sqlite/folder.c src/store/sqlite/folder.h \
	src/store/sqlite/journal.c src/store/sqlite/journal.h \
	src/store/sqlite/main.c \
	src/store/sqlite/migrate.c src/store/sqlite/migrate.h \
	src/store/sqlite/names.h \
	src/store/sqlite/records.h \
	src/store/sqlite/reserve.c src/store/sqlite/reserve.h \
	src/store/sqlite/runs.c src/store/sqlite/runs.h \
	src/store/sqlite/space.c src/store/sqlite/space.h \
	src/store/sqlite/vfs.c src/store/sqlite/vfs.h \
	src/store/store.c src/store/store.h
libstore_la_LIBADD = $(SQLITE_LIBS)
EXTRA_DIST += docs/store.md
