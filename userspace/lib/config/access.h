/* SPDX-License-Identifier: MIT */
/* The keys of a row that give its app something of the host's, or the host's users the app. */
#ifndef VYOMA_ACCESS_H
#define VYOMA_ACCESS_H

#include "lib/base/files.h"
#include "lib/base/spec.h"
#include "lib/config/config.h"

#define VYOMA_SECRETS_MOUNT "/secrets"

/* Their target is the spec. */
VYOMA_READER(vyoma_read_sockets);
VYOMA_READER(vyoma_read_secrets);
VYOMA_READER(vyoma_read_callers);

/* Reads the file of one of a spec's secrets. */
int vyoma_secret_load(struct vyoma_blob *bytes, const char *secret);

#endif
