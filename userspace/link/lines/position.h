/* SPDX-License-Identifier: MIT */
/* How far each stream from another box has been handed in. The spool keeps that through reboots. */
#ifndef VYOMA_LINK_POSITION_H
#define VYOMA_LINK_POSITION_H

#include "link/lines/post.h"

#define POSITION_PREFIX "from/"
#define POSITION_KEY_SIZE (sizeof(POSITION_PREFIX) + VYOMA_NAME_SIZE + BOX_SIZE)

struct position {
	uint64_t series;
	uint64_t seq; /* of the next line; 0 if the stream is not known */
};

/* Says so in the log and the status if the last link did not get as far as positions_stop(). */
void positions_start(bool expects_lines);
void positions_stop(void);

void position_key(char key[POSITION_KEY_SIZE], const char *stream, const char *box);
struct position position_load(const char *key);

/* If there are too many, the one that was saved longest ago is forgotten. */
void position_save(const char *key, struct position position);

#endif
