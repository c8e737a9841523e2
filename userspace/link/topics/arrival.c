// SPDX-License-Identifier: MIT

#include "link/topics/arrival.h"

const char *arrival_check(struct vyoma_pattern *folded, const char *topic, const char *payload,
			  size_t *len)
{
	if (strpbrk(topic, "+#") || vyoma_pattern_parse(folded, topic, strlen(topic)))
		return "bad-topic";
	/* To the broker's rule "Office" is not "office", so it must not pass for that here. */
	if (memcmp(folded->text, topic, vyoma_level_len(topic)) != 0)
		return "bad-topic";
	*len -= *len && payload[*len - 1] == '\n';
	*len -= *len && payload[*len - 1] == '\r';
	if (*len > VYOMA_TEXT_MAX)
		return "too-long";
	if (vyoma_find_break(payload, *len) < *len)
		return memchr(payload, '\n', *len) ? "newline" : "stray-cr";
	if (memchr(payload, '\0', *len))
		return "nul";
	return vyoma_text_forged(payload, *len) ? "forged" : NULL;
}
