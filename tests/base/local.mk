if HAVE_CHECK
check_PROGRAMS += test-base
TESTS += test-base
test_base_SOURCES = \
	tests/base/budget.c \
	tests/base/dice.h \
	tests/base/table.c \
	tests/base/text.c \
	tests/base/treap.c
test_base_LDADD = libsupport.la libbase.la
endif
