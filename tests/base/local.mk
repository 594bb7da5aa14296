if HAVE_CHECK
check_PROGRAMS += test-base
TESTS += test-base
test_base_SOURCES = \
	tests/base/dice.h \
	tests/base/slab.c \
	tests/base/table.c \
	tests/base/text.c \
	tests/base/treap.c
test_base_LDADD = libsupport.la libbase.la
endif
