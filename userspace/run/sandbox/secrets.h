/* SPDX-License-Identifier: MIT */
/* An app's /secrets: copies of its row's files, in a folder under /run that is its alone. */
#ifndef VYOMA_RUN_SECRETS_H
#define VYOMA_RUN_SECRETS_H

#include "lib/base/spec.h"

/* Reads the files anew, and adds the folder to @spec. It exits if it cannot. */
void secrets_provide(struct vyoma_spec *spec);
void secrets_remove(const struct vyoma_spec *spec);

#endif
