#include "cluster/address.h"

#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_port(const char *text) {
    return *text && !text[strspn(text, "0123456789")] && strtoul(text, NULL, 10) <= UINT16_MAX;
}

static Address address_from(const struct sockaddr *any) {
    Address address = {0};
    memcpy(&address, any, any->sa_family == AF_INET6 ? sizeof address.v6 : sizeof address.v4);
    return address;
}

bool address_parse(const char *text, Address *address, Problem *problem) {
    char copy[NI_MAXHOST];
    snprintf(copy, sizeof copy, "%s", text);
    char *host = copy;
    char *colon = strrchr(copy, ':');
    char *bracket = *copy == '[' ? strchr(++host, ']') : NULL;
    bool has_port = colon && (bracket ? colon == bracket + 1 : colon == strchr(copy, ':'));
    const char *port = has_port ? colon + 1 : DEFAULT_PORT;
    if (has_port)
        *colon = '\0';
    if (bracket)
        *bracket = '\0';
    if (!is_port(port))
        return problem_set(problem, "the port must be a number up to 65535");
    struct addrinfo *found;
    int error = getaddrinfo(*host ? host : "::", port,
                            &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (error)
        return problem_set(problem, "%s", gai_strerror(error));
    *address = address_from(found->ai_addr);
    freeaddrinfo(found);
    return true;
}

AddressText address_text(const Address *address) {
    char host[64] = "?", port[8] = "?";
    getnameinfo(&address->any, sizeof *address, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    AddressText result;
    snprintf(result.text, sizeof result.text,
             address->any.sa_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
    return result;
}

Address address_of_socket(int fd) {
    Address address = {0};
    getsockname(fd, &address.any, &(socklen_t){sizeof address});
    return address;
}

static bool is_wildcard(const Address *address) {
    return address->any.sa_family == AF_INET6 ? IN6_IS_ADDR_UNSPECIFIED(&address->v6.sin6_addr)
                                              : address->v4.sin_addr.s_addr == htonl(INADDR_ANY);
}

/* A wildcard listener for IPv6 takes IPv4 too, but not the other way round. */
static bool leads_to(const Address *address, const Address *listener) {
    if (address->any.sa_family == AF_INET)
        return ntohl(address->v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT != IN_LOOPBACKNET;
    return address->any.sa_family == AF_INET6 && listener->any.sa_family == AF_INET6 &&
           !IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr) &&
           !IN6_IS_ADDR_LINKLOCAL(&address->v6.sin6_addr);
}

static Address first_interface(const Address *listener) {
    Address address = {.v4 = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}}};
    struct ifaddrs *all = NULL;
    getifaddrs(&all);
    for (struct ifaddrs *one = all; one && !leads_to(&address, listener); one = one->ifa_next) {
        if (!one->ifa_addr || !(one->ifa_flags & IFF_RUNNING))
            continue;
        Address candidate = address_from(one->ifa_addr);
        if (leads_to(&candidate, listener))
            address = candidate;
    }
    freeifaddrs(all);
    return address;
}

Address address_to_advertise(const Address *listener, int database_fd) {
    if (!is_wildcard(listener))
        return *listener;
    Address address = address_of_socket(database_fd);
    if (!leads_to(&address, listener))
        address = first_interface(listener);
    address.v4.sin_port = listener->v4.sin_port; /* it lies in the same place in both families */
    return address;
}
