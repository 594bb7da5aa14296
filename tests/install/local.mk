EXTRA_DIST += tests/install/check tests/install/client.c

installcheck-local:
	$(srcdir)/tests/install/check "$(bindir)" "$(sbindir)" "$(libdir)" "$(datadir)"
