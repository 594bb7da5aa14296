exampleunitdir = $(docdir)/examples

dist_systemdsystemunit_DATA = systemd/tqd.socket
dist_systemduserunit_DATA = systemd/user/tqd.socket
dist_man_MANS += man/tqd.8

service_templates = systemd/tqd.service.in systemd/user/tqd.service.in \
	systemd/tqd-worker.service.in
EXTRA_DIST += $(service_templates)

# The services name installed programs, so they are filled in as they are installed: a copy made
# earlier would be wrong after `make install prefix=...`.
install-data-local:
	@install_service() { \
		$(MKDIR_P) "$(DESTDIR)$$2" && target="$(DESTDIR)$$2/$${1##*/}" && \
		echo " install $$1 $$target" && \
		sed -e 's|@sbindir[@]|$(sbindir)|' -e 's|@bindir[@]|$(bindir)|' \
			"$(srcdir)/systemd/$$1.in" >"$$target" && chmod 644 "$$target"; \
	}; \
	install_service tqd.service "$(systemdsystemunitdir)" && \
	install_service user/tqd.service "$(systemduserunitdir)" && \
	install_service tqd-worker.service "$(exampleunitdir)"

uninstall-local:
	rm -f "$(DESTDIR)$(systemdsystemunitdir)/tqd.service" \
		"$(DESTDIR)$(systemduserunitdir)/tqd.service" \
		"$(DESTDIR)$(exampleunitdir)/tqd-worker.service"
