/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_LINK_TLS_H
#define VYOMA_LINK_TLS_H

#include <openssl/types.h>

#include "link/broker/broker.h"
#include "link/broker/trouble.h"

/* Reads the files anew, and waits for a verified handshake on @fd. Returns NULL if that fails. */
struct ssl_st *tls_connect(int fd, const struct broker_settings *settings, struct trouble *trouble);

/* Names what made the last call on @ssl fail. */
void tls_explain(SSL *ssl, struct trouble *trouble);

#endif
