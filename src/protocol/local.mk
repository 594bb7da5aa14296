check_LTLIBRARIES += libprotocol.la
libprotocol_la_SOURCES = \
	src/protocol/decoder.c src/protocol/decoder.h \
	src/protocol/fields.c src/protocol/fields.h \
	src/protocol/handover.c src/protocol/handover.h \
	src/protocol/inbox.c src/protocol/inbox.h \
	src/protocol/lookahead.c src/protocol/lookahead.h \
	src/protocol/op_amend.c \
	src/protocol/op_configure.c \
	src/protocol/op_history.c \
	src/protocol/op_list.c \
	src/protocol/op_preview.c \
	src/protocol/op_restore.c \
	src/protocol/op_schedule.c \
	src/protocol/op_settle.c \
	src/protocol/op_stats.c \
	src/protocol/op_subscribe.c \
	src/protocol/ops.c src/protocol/ops.h \
	src/protocol/order.c src/protocol/order.h \
	src/protocol/outbox.c src/protocol/outbox.h \
	src/protocol/output.c src/protocol/output.h \
	src/protocol/request.c src/protocol/request.h \
	src/protocol/session.c src/protocol/session.h \
	src/protocol/values.c src/protocol/values.h
