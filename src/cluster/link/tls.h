/* TLS 1.3 in which both ends prove that they have the cluster's key. There are no certificates. */
#pragma once

#include <openssl/ssl.h>

typedef struct LinkKey {
    unsigned char bytes[32];
} LinkKey;

/* The key is read at each handshake, so it must outlive the context. NULL on failure. */
SSL_CTX *tls_context_new(LinkKey *key);

void tls_be_client(SSL *ssl);
