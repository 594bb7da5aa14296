exampleunitdir = $(docdir)/examples

dist_systemdsystemunit_DATA += systemd/tqd.socket
dist_systemduserunit_DATA += systemd/user/tqd.socket
system_unit_templates += systemd/tqd.service
user_unit_templates += systemd/user/tqd.service
example_unit_templates += systemd/tqd-worker.service
dist_man_MANS += man/tqd.8

# Calls the shell function `act` with each unit and the folder that it is installed in.
for_each_unit_template = \
	for unit in $(system_unit_templates); do act $$unit "$(DESTDIR)$(systemdsystemunitdir)"; done; \
	for unit in $(user_unit_templates); do act $$unit "$(DESTDIR)$(systemduserunitdir)"; done; \
	for unit in $(example_unit_templates); do act $$unit "$(DESTDIR)$(exampleunitdir)"; done

# The templates are filled in as they are installed: a copy made earlier would be wrong after
# `make install prefix=...`.
install-data-local:
	@set -e; act() { \
		target="$$2/$${1##*/}"; echo " install $$1 $$target"; $(MKDIR_P) "$$2"; \
		sed -e 's|@sbindir[@]|$(sbindir)|g' -e 's|@bindir[@]|$(bindir)|g' \
			-e 's|@sysconfdir[@]|$(sysconfdir)|g' "$(srcdir)/$$1.in" >"$$target"; \
		chmod 644 "$$target"; \
	}; $(for_each_unit_template)

uninstall-local:
	@set -e; act() { rm -f "$$2/$${1##*/}"; }; $(for_each_unit_template)
