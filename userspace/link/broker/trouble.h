/* SPDX-License-Identifier: MIT */
/* Why there is no connection: a word for programs, and a sentence for people. */
#ifndef VYOMA_LINK_TROUBLE_H
#define VYOMA_LINK_TROUBLE_H

#include "lib/base/util.h"

struct trouble {
	const char *cause; /* NULL for none */
	char detail[256];
};

/* The first trouble stands, since the later ones follow from it. Each of these returns false. */
__printf(3, 4) bool trouble_set(struct trouble *trouble, const char *cause, const char *format,
				...);

/* For the errno of a socket, or 0 for its end. */
bool trouble_of_socket(struct trouble *trouble, int error);

/* For the reason code of a CONNACK or a DISCONNECT. */
bool trouble_of_reason(struct trouble *trouble, int reason);

#endif
