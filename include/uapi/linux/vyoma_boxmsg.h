/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * The messages in which lines and calls pass from one box to another. Documentation/link-messages.rst
 * is their manual. Nothing here needs a kernel.
 */
#ifndef _UAPI_LINUX_VYOMA_BOXMSG_H
#define _UAPI_LINUX_VYOMA_BOXMSG_H

#include <linux/vyoma_line.h>

#define VYOMA_BOXMSG_VERSION 1

/* What follows the prefix, with the sender's box and then the receiver's. */
#define VYOMA_BOXMSG_TOPIC "%s/$to/%s"

#define VYOMA_BOXMSG_HEAD_MAX 512 /* the first line, with its newline */
#define VYOMA_BOXMSG_RUN_MAX (2 * VYOMA_NAME_MAX + 4) /* "STEP FROM TO\n" */
#define VYOMA_BOXMSG_MAX (100 << 10)

/* Tools come and go, each under a new name, so they share this stream. */
#define VYOMA_BOXMSG_TOOLS "vyomactl"

enum vyoma_boxmsg_kind {
	VYOMA_BOXMSG_KNOCK,
	VYOMA_BOXMSG_HERE,
	VYOMA_BOXMSG_LINES,
	VYOMA_BOXMSG_ACK,
	VYOMA_BOXMSG_CALL,
	VYOMA_BOXMSG_ANSWER,
	VYOMA_BOXMSG_FAILED,
	VYOMA_BOXMSG_STALE,
	VYOMA_BOXMSG_KINDS,
};

/* A head has the fields of its kind, in this order. All but the stream are numbers. */
enum vyoma_boxmsg_field {
	VYOMA_BOXMSG_SESSION, /* random, and new each time that the sender's link starts */
	VYOMA_BOXMSG_CLOCK, /* the sender's, in milliseconds since its boot */
	VYOMA_BOXMSG_STREAM, /* the app that the lines are for */
	VYOMA_BOXMSG_SERIES, /* within which the stream's numbers mean something */
	VYOMA_BOXMSG_FIRST, /* the receiver is not to wait for any line below this */
	VYOMA_BOXMSG_SEQ, /* the number of the first line here, or of the next to come */
	VYOMA_BOXMSG_DONE, /* all lines below this have been handed in */
	VYOMA_BOXMSG_HAVE, /* and all below this have arrived */
	VYOMA_BOXMSG_ROUND, /* goes up at each resend; an ack repeats it if lines are missing */
	VYOMA_BOXMSG_FOR, /* the receiver's session */
	VYOMA_BOXMSG_ID, /* of a call */
	VYOMA_BOXMSG_COPY, /* how many times it has been sent */
	VYOMA_BOXMSG_FLOOR, /* all the sender's calls below this are over */
	VYOMA_BOXMSG_UNTIL, /* the deadline, on the receiver's clock */
	VYOMA_BOXMSG_FIELDS,
};

struct vyoma_boxmsg {
	enum vyoma_boxmsg_kind kind;
	union {
		__u64 numbers[VYOMA_BOXMSG_FIELDS];
		struct {
			__u64 session, clock, unused, series, first, seq, done, have, round;
			__u64 for_session, id, copy, floor, until;
		};
	};
	struct vyoma_name stream;
	const char *body;
	size_t len;
	size_t lines; /* set by decoding: how many the body has */
};

/* A cursor over the body of "lines" or "call". It starts as zeroes but for its first two fields. */
struct vyoma_boxmsg_line {
	const char *at, *end;
	bool begins_run; /* the next three may differ from the line before */
	__u8 step; /* enum vyoma_link_step */
	struct vyoma_name from, to;
	const char *text;
	size_t len;
};

struct vyoma_boxmsg_shape {
	const char *word;
	unsigned int fields;
};

static inline struct vyoma_boxmsg_shape vyoma_boxmsg_shape(enum vyoma_boxmsg_kind kind)
{
	enum {
		SENDER = 1 << VYOMA_BOXMSG_SESSION | 1 << VYOMA_BOXMSG_CLOCK,
		STREAM = 1 << VYOMA_BOXMSG_STREAM | 1 << VYOMA_BOXMSG_SERIES |
			 1 << VYOMA_BOXMSG_ROUND,
		PLACE = 1 << VYOMA_BOXMSG_FIRST | 1 << VYOMA_BOXMSG_SEQ,
		PROGRESS = 1 << VYOMA_BOXMSG_DONE | 1 << VYOMA_BOXMSG_HAVE,
		CALL = 1 << VYOMA_BOXMSG_FOR | 1 << VYOMA_BOXMSG_ID,
		COPY = 1 << VYOMA_BOXMSG_COPY,
		LIMITS = 1 << VYOMA_BOXMSG_FLOOR | 1 << VYOMA_BOXMSG_UNTIL,
	};
	static const struct vyoma_boxmsg_shape shapes[VYOMA_BOXMSG_KINDS] = {
		[VYOMA_BOXMSG_KNOCK] = { "knock", 0 },
		[VYOMA_BOXMSG_HERE] = { "here", SENDER },
		[VYOMA_BOXMSG_LINES] = { "lines", STREAM | PLACE },
		[VYOMA_BOXMSG_ACK] = { "ack", SENDER | STREAM | PROGRESS },
		[VYOMA_BOXMSG_CALL] = { "call", SENDER | STREAM | PLACE | CALL | COPY | LIMITS },
		[VYOMA_BOXMSG_ANSWER] = { "answer", SENDER | CALL },
		[VYOMA_BOXMSG_FAILED] = { "failed", SENDER | CALL },
		[VYOMA_BOXMSG_STALE] = { "stale", SENDER | CALL | COPY },
	};

	return shapes[kind];
}

static inline const struct vyoma_name *vyoma_boxmsg_stream_of(const struct vyoma_name *to)
{
	static const struct vyoma_name tools = { sizeof(VYOMA_BOXMSG_TOOLS) - 1,
						 VYOMA_BOXMSG_TOOLS };

	return VYOMA_STARTS(to->text, to->len, VYOMA_TOOL_PUBLISHER) ? &tools : to;
}

/* Each of these writes a word and a space, and returns their end. */
static inline char *vyoma_boxmsg_put_word(char *out, const char *word, size_t len)
{
	memcpy(out, word, len);
	out[len] = ' ';
	return out + len + 1;
}

static inline char *vyoma_boxmsg_put_number(char *out, __u64 number)
{
	char digits[20], *at = digits + sizeof(digits);

	do
		*--at = (char)('0' + number % 10);
	while (number /= 10);
	return vyoma_boxmsg_put_word(out, at, (size_t)(digits + sizeof(digits) - at));
}

/* Writes the first line of @message, and returns its length. */
static inline size_t vyoma_boxmsg_put_head(char *out, const struct vyoma_boxmsg *message)
{
	struct vyoma_boxmsg_shape shape = vyoma_boxmsg_shape(message->kind);
	char *at = vyoma_boxmsg_put_number(out, VYOMA_BOXMSG_VERSION);
	unsigned int field;

	at = vyoma_boxmsg_put_word(at, shape.word, strlen(shape.word));
	for (field = 0; field < VYOMA_BOXMSG_FIELDS; field++) {
		if (!(shape.fields & 1U << field))
			continue;
		if (field == VYOMA_BOXMSG_STREAM)
			at = vyoma_boxmsg_put_word(at, message->stream.text, message->stream.len);
		else
			at = vyoma_boxmsg_put_number(at, message->numbers[field]);
	}
	at[-1] = '\n';
	return (size_t)(at - out);
}

/* Writes what stands before a run of lines from one app to another, and returns its length. */
static inline size_t vyoma_boxmsg_put_run(char *out, char step, const struct vyoma_name *from,
					  const struct vyoma_name *to)
{
	char *at = vyoma_boxmsg_put_word(out, &step, 1);

	at = vyoma_boxmsg_put_word(at, from->text, from->len);
	at = vyoma_boxmsg_put_word(at, to->text, to->len);
	at[-1] = '\n';
	return (size_t)(at - out);
}

/* The same for one line of a body, which takes two bytes more than its @text. */
static inline size_t vyoma_boxmsg_put_line(char *out, const char *text, size_t len)
{
	*out = ' ';
	memcpy(out + 1, text, len);
	out[len + 1] = '\n';
	return len + 2;
}

/* Each of these reads a word and the byte @after it. It returns their end, or NULL, as @at may be. */
static inline const char *vyoma_boxmsg_get_number(__u64 *number, const char *at, const char *end,
						  char after)
{
	const char *start = at;
	__u64 value = 0;

	for (; at && at < end && *at >= '0' && *at <= '9'; at++)
		if (__builtin_mul_overflow(value, 10, &value) ||
		    __builtin_add_overflow(value, *at - '0', &value))
			return NULL;
	*number = value;
	if (at == start || at == end || *at != after || (*start == '0' && at > start + 1))
		return NULL;
	return at + 1;
}

/* A name has one spelling here, so that no two senders can pass for each other. */
static inline const char *vyoma_boxmsg_get_name(struct vyoma_name *name, const char *at,
						const char *end, char after)
{
	if (!at || !vyoma_name_scan(name, at, (size_t)(end - at)) || at + name->len == end ||
	    at[name->len] != after || memcmp(at, name->text, name->len) != 0)
		return NULL;
	return at + name->len + 1;
}

/* Reads what vyoma_boxmsg_put_run() wrote, in the same way. */
static inline const char *vyoma_boxmsg_get_run(struct vyoma_boxmsg_line *line, const char *at,
					       const char *end)
{
	if (end - at < 2 || at[1] != ' ')
		return NULL;
	line->step = (__u8)at[0];
	at = vyoma_boxmsg_get_name(&line->from, at + 2, end, ' ');
	return vyoma_boxmsg_get_name(&line->to, at, end, '\n');
}

/* Moves on by a line. Returns false at the end, where at == end, and if the body is malformed. */
static inline bool vyoma_boxmsg_next(struct vyoma_boxmsg_line *line)
{
	const char *at = line->at, *newline;

	if (at == line->end)
		return false;
	line->begins_run = *at != ' ';
	if (line->begins_run)
		at = vyoma_boxmsg_get_run(line, at, line->end);
	if (!at || !line->step || at == line->end || *at++ != ' ')
		return false;
	newline = (const char *)memchr(at, '\n', (size_t)(line->end - at));
	if (!newline || newline - at > VYOMA_TEXT_MAX)
		return false;
	line->text = at;
	line->len = (size_t)(newline - at);
	line->at = newline + 1;
	return true;
}

static inline bool vyoma_boxmsg_count_lines(struct vyoma_boxmsg *message)
{
	struct vyoma_boxmsg_line line = { message->body, message->body + message->len };
	bool is_call = message->kind == VYOMA_BOXMSG_CALL;

	for (; vyoma_boxmsg_next(&line); message->lines++) {
		if (!line.begins_run)
			continue;
		if (is_call ? line.step != VYOMA_LINK_CALL :
			      line.step != VYOMA_LINK_LINE && line.step != VYOMA_LINK_REPLY)
			return false;
		if (!vyoma_name_equal(vyoma_boxmsg_stream_of(&line.to), &message->stream))
			return false;
	}
	return line.at == line.end && (!is_call || message->lines == 1);
}

static inline bool vyoma_boxmsg_check_body(struct vyoma_boxmsg *message)
{
	switch (message->kind) {
	case VYOMA_BOXMSG_LINES:
	case VYOMA_BOXMSG_CALL:
		return vyoma_boxmsg_count_lines(message) && message->round &&
		       message->first <= message->seq && message->seq <= ~0ULL - message->lines;
	case VYOMA_BOXMSG_ANSWER:
	case VYOMA_BOXMSG_FAILED:
		return message->len <= VYOMA_TEXT_MAX && !memchr(message->body, '\n', message->len);
	default:
		return !message->len;
	}
}

static inline const char *vyoma_boxmsg_get_fields(struct vyoma_boxmsg *message, const char *at,
						  const char *end)
{
	struct vyoma_boxmsg_shape shape = vyoma_boxmsg_shape(message->kind);
	size_t len = strlen(shape.word);
	unsigned int field;

	if ((size_t)(end - at) <= len || memcmp(at, shape.word, len) != 0 ||
	    at[len] != (shape.fields ? ' ' : '\n'))
		return NULL;
	at += len + 1;
	for (field = 0; at && field < VYOMA_BOXMSG_FIELDS; field++) {
		char after = shape.fields >> field > 1 ? ' ' : '\n';

		if (!(shape.fields & 1U << field))
			continue;
		if (field == VYOMA_BOXMSG_STREAM)
			at = vyoma_boxmsg_get_name(&message->stream, at, end, after);
		else
			at = vyoma_boxmsg_get_number(&message->numbers[field], at, end, after);
	}
	return at;
}

/* Returns NULL if all of @data is one message, which then points into it. If not, a drop's word. */
static inline const char *vyoma_boxmsg_decode(struct vyoma_boxmsg *message, const char *data,
					      size_t len)
{
	const char *end = data + len, *at;
	unsigned int kind;
	__u64 version;

	memset(message, 0, sizeof(*message));
	if (len > VYOMA_BOXMSG_MAX)
		return "too-long";
	at = vyoma_boxmsg_get_number(&version, data, end, ' ');
	if (at && version != VYOMA_BOXMSG_VERSION)
		return "unknown-version";
	for (kind = 0; at && !message->body && kind < VYOMA_BOXMSG_KINDS; kind++) {
		message->kind = (enum vyoma_boxmsg_kind)kind;
		message->body = vyoma_boxmsg_get_fields(message, at, end);
	}
	if (!message->body)
		return "malformed";
	message->len = (size_t)(end - message->body);
	return vyoma_boxmsg_check_body(message) ? NULL : "malformed";
}

/* Returns whether @topic, without the prefix, begins with a box in the one spelling that it has. */
static inline bool vyoma_boxmsg_sender(struct vyoma_name *box, const char *topic)
{
	size_t len = strcspn(topic, "/");

	return vyoma_box_parse(box, topic, len) && !memcmp(box->text, topic, len);
}

#endif
