#include "cluster/link/tls.h"

#include <stdio.h>
#include <string.h>

#define KEY_IDENTITY "tqd-cluster"

static unsigned copy_key(SSL *ssl, unsigned char *out, unsigned room) {
    const LinkKey *key = SSL_CTX_get_app_data(SSL_get_SSL_CTX(ssl));
    if (room < sizeof key->bytes)
        return 0;
    memcpy(out, key->bytes, sizeof key->bytes);
    return sizeof key->bytes;
}

static unsigned key_for_client(SSL *ssl, const char *hint, char *identity, unsigned identity_room,
                               unsigned char *out, unsigned room) {
    (void)hint;
    snprintf(identity, identity_room, KEY_IDENTITY);
    return copy_key(ssl, out, room);
}

static unsigned key_for_server(SSL *ssl, const char *identity, unsigned char *out, unsigned room) {
    return identity && strcmp(identity, KEY_IDENTITY) == 0 ? copy_key(ssl, out, room) : 0;
}

SSL_CTX *tls_context_new(LinkKey *key) {
    SSL_CTX *context = SSL_CTX_new(TLS_method());
    /* Keys that come through these callbacks work only with the SHA-256 suites. */
    if (!context || !SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) ||
        !SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256") ||
        !SSL_CTX_set_app_data(context, key)) {
        SSL_CTX_free(context);
        return NULL;
    }
    SSL_CTX_set_psk_client_callback(context, key_for_client);
    SSL_CTX_set_psk_server_callback(context, key_for_server);
    SSL_CTX_set_num_tickets(context, 0);
    SSL_CTX_set_read_ahead(context, 1);
    SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    return context;
}

void tls_be_client(SSL *ssl) {
    /* No authority is trusted, so a server that shows a certificate in place of the key fails. */
    SSL_set_verify(ssl, SSL_VERIFY_PEER, NULL);
    SSL_set_connect_state(ssl);
}
