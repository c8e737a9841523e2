/* SPDX-License-Identifier: MIT */
/*
 * Where one MQTT packet ends and the next begins. libmosquitto reads any packet whole into memory,
 * refuses some legal messages, and acknowledges a message before its handler has run. These two
 * filters make up for that.
 */
#ifndef VYOMA_LINK_FRAMES_H
#define VYOMA_LINK_FRAMES_H

#include "link/base/buffer.h"

/* The place in one direction of a stream. It starts as zeroes. */
struct frames {
	uint8_t head[5]; /* the packet's type, and its length in up to four bytes */
	uint8_t head_len;
	uint32_t to_copy, to_skip; /* of the packet's body */
	struct buffer body; /* what frames_cut() has of it so far; the owner clears it */
	uint64_t messages, acks; /* the PUBLISHes that ask for an answer, and the PUBACKs */
};

/*
 * Adds the whole packets of @data to @out. A PUBLISH with a body of over @most bytes is cut to
 * that, and all that follows its topic and its id becomes payload. One with several subscription
 * identifiers loses them all, and text that the library would refuse gets question marks. Returns
 * false if the stream is not a broker's, or has a longer packet of another type.
 */
bool frames_cut(struct frames *frames, struct buffer *out, const char *data, size_t len,
		uint32_t most);

/* Adds the PUBACKs in @data to @acks, and the rest to @out. */
void frames_sort(struct frames *frames, struct buffer *out, struct buffer *acks, const char *data,
		 size_t len);

/* Whether all that frames_sort() has added to its buffers is whole packets. */
static inline bool frames_between(const struct frames *frames)
{
	return !frames->to_copy;
}

#endif
