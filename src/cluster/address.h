/* TCP addresses, written as 192.0.2.1:7411 or [2001:db8::1]:7411. */
#pragma once

#include <netinet/in.h>

#include "base/problem.h"

#define DEFAULT_PORT "7411"

typedef union Address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} Address;

typedef struct AddressText {
    char text[80];
} AddressText;

/* The port is optional. Looking up a host's name may block. */
bool address_parse(const char *text, Address *address, Problem *problem);

AddressText address_text(const Address *address);

/* The socket's own end. */
Address address_of_socket(int fd);

/*
 * Where other hosts can reach a listener. For one on all interfaces, that is the address from which
 * this host reaches the database, or else, if the database is local, that of its first interface.
 */
Address address_to_advertise(const Address *listener, int database_fd);
