dist_pkgdata_DATA = proto/event.schema.json proto/reply.schema.json proto/request.schema.json

man_MANS += man/tqd-protocol.7
CLEANFILES += man/tqd-protocol.7
EXTRA_DIST += proto/README.md proto/exchanges proto/man.awk proto/protocol.md

man/tqd-protocol.7: proto/protocol.md proto/man.awk
	$(AM_V_GEN)$(MKDIR_P) man && LC_ALL=C $(AWK) -v version=$(VERSION) \
		-f $(srcdir)/proto/man.awk $(srcdir)/proto/protocol.md >$@.tmp && mv $@.tmp $@
