include_HEADERS = src/libtq/tq.h
