// SPDX-License-Identifier: MIT

#include <mosquitto.h>
#include <mqtt_protocol.h>
#include <sys/param.h>

#include "link/broker/frames.h"

#define MORE 0x80
#define QOS_BITS 0x06

static bool is_type(const struct frames *frames, int type)
{
	return (frames->head[0] & 0xf0) == type;
}

/* Takes one byte of a head. Returns 1 if that was its last, and -1 if it has too many. */
static int take_head(struct frames *frames, uint8_t byte)
{
	frames->head[frames->head_len++] = byte;
	if (frames->head_len == 1)
		return 0;
	if (byte & MORE)
		return frames->head_len == sizeof(frames->head) ? -1 : 0;
	while (--frames->head_len)
		frames->to_copy = frames->to_copy << 7 | (frames->head[frames->head_len] & ~MORE);
	return 1;
}

static void put_length(struct buffer *out, size_t value)
{
	uint8_t *at = (uint8_t *)buffer_room(out, 4);
	size_t len = 0;

	for (; value >= MORE; value >>= 7)
		at[len++] = value | MORE;
	at[len++] = value;
	out->len += len;
}

static void put_head(const struct frames *frames, struct buffer *out, size_t body_len)
{
	buffer_add(out, frames->head, 1);
	put_length(out, body_len);
}

/* The library's check reads past a character that is cut short, up to a NUL. */
static bool library_takes(const uint8_t *text, size_t len)
{
	__cleanup(freep) char *copy = vyoma_need(calloc(1, len + 1));

	return !mosquitto_validate_utf8(memcpy(copy, text, len), (int)len);
}

/* Each of these returns where a field that begins at @at ends: beyond @end, if it is malformed. */
static size_t read_length(const uint8_t *body, size_t at, size_t end, size_t *value)
{
	*value = 0;
	for (int shift = 0; shift < 28 && at < end; shift += 7) {
		*value |= (size_t)(body[at] & ~MORE) << shift;
		if (!(body[at++] & MORE))
			return at;
	}
	return end + 1;
}

static size_t skip_string(const uint8_t *body, size_t at, size_t end)
{
	return at + 2 + (at + 2 <= end ? body[at] << 8 | body[at + 1] : 0);
}

/*
 * The same for text. The library hangs up on a control character, which MQTT only advises against,
 * and the broker would then send the message again for ever. So those become question marks.
 */
static size_t mend_text(uint8_t *body, size_t at, size_t end)
{
	size_t next = skip_string(body, at, end);

	at += 2;
	if (next > end || library_takes(body + at, next - at))
		return next;
	for (; at < next; at++)
		if (body[at] < ' ' || body[at] > '~')
			body[at] = '?';
	return next;
}

static size_t mend_property(uint8_t *body, size_t at, size_t end)
{
	size_t number;

	switch (body[at++]) {
	case MQTT_PROP_PAYLOAD_FORMAT_INDICATOR:
		return at + 1;
	case MQTT_PROP_TOPIC_ALIAS:
		return at + 2;
	case MQTT_PROP_MESSAGE_EXPIRY_INTERVAL:
		return at + 4;
	case MQTT_PROP_SUBSCRIPTION_IDENTIFIER:
		return read_length(body, at, end, &number);
	case MQTT_PROP_CONTENT_TYPE:
	case MQTT_PROP_RESPONSE_TOPIC:
		return mend_text(body, at, end);
	case MQTT_PROP_CORRELATION_DATA:
		return skip_string(body, at, end);
	case MQTT_PROP_USER_PROPERTY:
		return mend_text(body, mend_text(body, at, end), end);
	default:
		return end + 1;
	}
}

/* Returns how many subscription identifiers there are, and adds the rest to @others, if given. */
static size_t sift_properties(uint8_t *body, size_t at, size_t end, struct buffer *others)
{
	size_t identifiers = 0;

	for (size_t next; at < end; at = next) {
		next = mend_property(body, at, end);
		if (next > end)
			return 0;
		if (body[at] == MQTT_PROP_SUBSCRIPTION_IDENTIFIER)
			identifiers++;
		else if (others)
			buffer_add(others, body + at, next - at);
	}
	return identifiers;
}

/* What is malformed stays as it is, for the library to refuse. */
static void mend_publish(struct frames *frames)
{
	__cleanup(buffer_clear) struct buffer others = {};
	uint8_t *body = (uint8_t *)buffer_data(&frames->body);
	size_t len = frames->body.len, size, first;
	size_t at = mend_text(body, 0, len) + (frames->head[0] & QOS_BITS ? 2 : 0);
	struct buffer mended = {};

	if (at >= len)
		return;
	/* The cut may lie within the properties, so their length is made 0. */
	if (frames->to_skip) {
		body[at] = 0;
		return;
	}
	first = read_length(body, at, len, &size);
	if (first + size > len || sift_properties(body, first, first + size, NULL) < 2)
		return;
	/* The identifiers serve only to tell copies, and a broker that merges sends none. */
	sift_properties(body, first, first + size, &others);
	buffer_add(&mended, body, at);
	put_length(&mended, others.len);
	buffer_add(&mended, buffer_data(&others), others.len);
	buffer_add(&mended, body + first + size, len - first - size);
	buffer_clear(&frames->body);
	frames->body = mended;
}

static void put_packet(struct frames *frames, struct buffer *out)
{
	if (is_type(frames, CMD_PUBLISH)) {
		frames->messages += !!(frames->head[0] & QOS_BITS);
		mend_publish(frames);
	}
	put_head(frames, out, frames->body.len);
	buffer_add(out, buffer_data(&frames->body), frames->body.len);
	buffer_take(&frames->body, frames->body.len);
}

static size_t copy_body(struct frames *frames, struct buffer *out, const char *data, size_t len)
{
	len = MIN(len, frames->to_copy);
	buffer_add(out, data, len);
	frames->to_copy -= len;
	return len;
}

/* No broker sends us these, and the library would queue an answer to each. */
static bool is_stray(const struct frames *frames)
{
	return is_type(frames, CMD_PINGREQ) || is_type(frames, CMD_PUBREC) ||
	       is_type(frames, CMD_PUBREL);
}

bool frames_cut(struct frames *frames, struct buffer *out, const char *data, size_t len,
		uint32_t most)
{
	for (size_t at = 0; at < len;) {
		size_t skipped = MIN(len - at, frames->to_skip);
		int whole;

		if (frames->to_copy) {
			at += copy_body(frames, &frames->body, data + at, len - at);
			if (!frames->to_copy)
				put_packet(frames, out);
			continue;
		}
		frames->to_skip -= skipped;
		at += skipped;
		if (skipped)
			continue;
		whole = take_head(frames, data[at++]);
		if (!whole)
			continue;
		if (whole < 0 || is_stray(frames) ||
		    (frames->to_copy > most && !is_type(frames, CMD_PUBLISH)))
			return false;
		frames->to_skip = frames->to_copy - MIN(frames->to_copy, most);
		frames->to_copy -= frames->to_skip;
		if (!frames->to_copy)
			put_packet(frames, out);
	}
	return true;
}

void frames_sort(struct frames *frames, struct buffer *out, struct buffer *acks, const char *data,
		 size_t len)
{
	for (size_t at = 0; at < len;) {
		struct buffer *to = is_type(frames, CMD_PUBACK) ? acks : out;

		if (frames->to_copy) {
			at += copy_body(frames, to, data + at, len - at);
		} else if (take_head(frames, data[at++])) {
			put_head(frames, to, frames->to_copy);
			frames->acks += to == acks;
		}
	}
}
