/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * The line protocol: names, "@TARGET: text", and what no app may send.
 * Documentation/lines.rst is its manual. Nothing here needs a kernel.
 */
#ifndef _UAPI_LINUX_VYOMA_LINE_H
#define _UAPI_LINUX_VYOMA_LINE_H

#include <linux/vyoma.h>

#ifdef __KERNEL__
#include <linux/string.h>
#else
#include <stdbool.h>
#include <string.h>
#endif

#define VYOMA_LINE_INPUT "VYOMA_INPUT:"
#define VYOMA_LINE_SYSTEM "VYOMA_SYSTEM:"
#define VYOMA_LINE_DEVICE "VYOMA_DEVICE:"
#define VYOMA_LINE_HANDOVER "VYOMA_HANDOVER:"
#define VYOMA_LINE_TOPIC "VYOMA_TOPIC:"
#define VYOMA_LINE_ANSWER "VYOMA_ANSWER:"
#define VYOMA_LINE_FAILED "VYOMA_FAILED:"
#define VYOMA_LINE_TIMER "VYOMA_TIMER:"
#define VYOMA_LINE_KEY VYOMA_LINE_INPUT "key:"
#define VYOMA_LINE_ATTACHED VYOMA_LINE_DEVICE "attached "
#define VYOMA_LINE_DATA VYOMA_LINE_DEVICE "data:"
#define VYOMA_LINE_PARTIAL VYOMA_LINE_DEVICE "partial:"
#define VYOMA_LINE_OFFER VYOMA_LINE_HANDOVER "offer"
#define VYOMA_LINE_STATE VYOMA_LINE_HANDOVER "state:"
#define VYOMA_LINE_DONE VYOMA_LINE_HANDOVER "done"
#define VYOMA_LINE_ERROR "error: "

/* Killers that are neither an app nor a task. */
#define VYOMA_BY_KERNEL "kernel"
#define VYOMA_BY_OOM "oom-killer"
#define VYOMA_BY_WATCHDOG "watchdog"

#define VYOMA_TOOL_PUBLISHER "vyomactl/"

/* Why a call failed, if that is not the reason for a drop. */
#define VYOMA_FAILED_DIED "died"

/* The longest legal head: "@", a name, "?", a tag, ": " */
#define VYOMA_HEAD_MAX (VYOMA_NAME_MAX + VYOMA_TAG_MAX + 4)

/* A topic of up to this length makes a message, if only one that is dropped as too long. */
#define VYOMA_TOPIC_SCAN_MAX 512

#define VYOMA_ID_DIGITS 19

/*
 * A legal name, folded and terminated. As the target of a message, it can be "/" and a topic,
 * and as a target or a sender it can be the address NAME@BOX.
 */
struct vyoma_name {
	__u8 len;
	char text[VYOMA_NAME_MAX + 2];
};

enum vyoma_target {
	VYOMA_TO_NAME,
	VYOMA_TO_BROADCAST,
	VYOMA_TO_REPLY,
	VYOMA_TO_SUPERVISOR,
	VYOMA_TO_DEVICE,
	VYOMA_TO_TOPIC,
	VYOMA_TO_CALL, /* "@NAME?TAG:" */
	VYOMA_TO_ANSWER, /* "@NAME#ID:" */
};

/* What a message has between its "@" and its ":". */
struct vyoma_head {
	struct vyoma_name target;
	__u8 to; /* enum vyoma_target */
	__u8 tag_len;
	bool too_long; /* a topic, an address or a call's tag: it is spelt right, but past a limit */
	bool remote; /* the target is NAME@BOX */
	union {
		const char *tag; /* of a call: in the line, as it was typed */
		__u64 id; /* of an answer */
	};
};

#define VYOMA_STARTS(text, len, word) \
	((len) >= sizeof(word) - 1 && !__builtin_memcmp(text, word, sizeof(word) - 1))
#define VYOMA_IS(text, len, word) ((len) == sizeof(word) - 1 && VYOMA_STARTS(text, len, word))

/* Returns what @c is in a name, or 0 if no name has it. */
static inline char vyoma_fold(char c)
{
	/* By ASCII code, sixteen to a line. */
	static const char folded[256] = "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"
					"\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"
					"\0\0\0\0\0\0\0\0\0\0\0\0\0-\0\0"
					"0123456789\0\0\0\0\0\0"
					"\0abcdefghijklmno"
					"pqrstuvwxyz\0\0\0\0-"
					"\0abcdefghijklmno"
					"pqrstuvwxyz";

	return folded[(unsigned char)c];
}

/*
 * Returns how much of @text can begin a name, and folds that into @out unless that is NULL.
 * Sets *@legal if it is a name already.
 */
static inline size_t vyoma_name_span(char *out, const char *text, size_t len, bool *legal)
{
	size_t i, part = 0;

	if (len > VYOMA_NAME_MAX)
		len = VYOMA_NAME_MAX;
	for (i = 0; i < len; i++) {
		char c = vyoma_fold(text[i]);

		if (__builtin_expect(!c, 0)) {
			if (text[i] != '/' || !i || part)
				break;
			c = '/';
			part = i + 1;
		}
		if (out)
			out[i] = c;
	}
	*legal = i > part;
	return i;
}

/* Folds as much of @text as can begin a name into @name. Returns whether that is a name already. */
static inline bool vyoma_name_scan(struct vyoma_name *name, const char *text, size_t len)
{
	bool legal;

	name->len = (__u8)vyoma_name_span(name->text, text, len, &legal);
	name->text[name->len] = '\0';
	return legal;
}

/* Returns whether all of @text, once folded into @name, is a legal name. */
static inline bool vyoma_name_parse(struct vyoma_name *name, const char *text, size_t len)
{
	return vyoma_name_scan(name, text, len) && name->len == len;
}

/* Returns how much of @text can begin a box's name, and folds at most @room bytes of that into @out. */
static inline size_t vyoma_box_span(char *out, size_t room, const char *text, size_t len)
{
	size_t i;

	for (i = 0; i < len && i < VYOMA_BOX_MAX && vyoma_fold(text[i]); i++)
		if (i < room)
			out[i] = vyoma_fold(text[i]);
	return i;
}

/* Returns whether all of @text, once folded into @box, is a legal name for a box. */
static inline bool vyoma_box_parse(struct vyoma_name *box, const char *text, size_t len)
{
	box->len = (__u8)vyoma_box_span(box->text, VYOMA_BOX_MAX, text, len);
	box->text[box->len] = '\0';
	return len && box->len == len;
}

/*
 * Adds to @name the "@BOX" that @text begins with, as far as it fits, and returns how much of
 * @text that is.
 */
static inline size_t vyoma_name_add_box(struct vyoma_name *name, const char *text, size_t len)
{
	size_t room = VYOMA_NAME_MAX - name->len;
	size_t span = 1 + vyoma_box_span(name->text + name->len + 1, room ? room - 1 : 0, text + 1,
					 len - 1);

	name->text[name->len] = '@';
	name->len += (__u8)(span < room ? span : room);
	name->text[name->len] = '\0';
	return span;
}

/* Returns whether all of @text, once folded into @name, is "NAME@BOX": an app on another box. */
static inline bool vyoma_address_parse(struct vyoma_name *name, const char *text, size_t len)
{
	if (!vyoma_name_scan(name, text, len) || name->len + 2U > len || text[name->len] != '@')
		return false;
	vyoma_name_add_box(name, text + name->len, len - name->len);
	return name->len == len;
}

/* The same for what a list of peers can hold: a name, or that. */
static inline bool vyoma_peer_parse(struct vyoma_name *name, const char *text, size_t len)
{
	return vyoma_name_parse(name, text, len) || vyoma_address_parse(name, text, len);
}

/* The BOX of "NAME@BOX", or NULL for a name on this box. */
static inline const char *vyoma_name_box(const struct vyoma_name *name)
{
	const char *at = (const char *)memchr(name->text, '@', name->len);

	return at ? at + 1 : NULL;
}

static inline bool vyoma_bytes_equal(const char *a, const char *b, size_t len)
{
	size_t i = 0;

	/* The kernel's memcmp() goes byte by byte. The last four may overlap those before. */
	if (len < 4)
		return !memcmp(a, b, len);
	for (; i + 4 < len; i += 4)
		if (__builtin_memcmp(a + i, b + i, 4) != 0)
			return false;
	return !__builtin_memcmp(a + len - 4, b + len - 4, 4);
}

static inline bool vyoma_name_equal(const struct vyoma_name *a, const struct vyoma_name *b)
{
	return a->len == b->len && vyoma_bytes_equal(a->text, b->text, a->len);
}

static inline enum vyoma_target vyoma_name_target(const struct vyoma_name *name)
{
	if (VYOMA_IS(name->text, name->len, "reply"))
		return VYOMA_TO_REPLY;
	if (VYOMA_IS(name->text, name->len, "broadcast"))
		return VYOMA_TO_BROADCAST;
	if (VYOMA_IS(name->text, name->len, "supervisor"))
		return VYOMA_TO_SUPERVISOR;
	if (VYOMA_IS(name->text, name->len, "device"))
		return VYOMA_TO_DEVICE;
	return VYOMA_TO_NAME;
}

static inline bool vyoma_killer_reserved(const char *text)
{
	return !strcmp(text, VYOMA_BY_KERNEL) || !strcmp(text, VYOMA_BY_OOM) ||
	       !strcmp(text, VYOMA_BY_WATCHDOG);
}

static inline bool vyoma_name_reserved(const struct vyoma_name *name)
{
	return vyoma_name_target(name) != VYOMA_TO_NAME || vyoma_killer_reserved(name->text) ||
	       VYOMA_STARTS(name->text, name->len, VYOMA_TOOL_PUBLISHER);
}

#define VYOMA_HEAD_PLAIN 0
#define VYOMA_HEAD_UNDECIDED (-1)

/*
 * Each of these four reads a part of a head at the start of @text. It returns how many bytes
 * can belong to that part, and sets *@legal if they are a whole one.
 */
static inline size_t vyoma_head_topic(struct vyoma_head *head, const char *text, size_t len,
				      bool *legal)
{
	unsigned int levels = 0;
	size_t i;

	for (i = 0; i < len && i <= VYOMA_TOPIC_SCAN_MAX; i++) {
		char c = vyoma_fold(text[i]);

		if (!c) {
			if (text[i] != '/' || (i && text[i - 1] == '/'))
				break;
			c = '/';
			levels++;
		}
		if (i <= VYOMA_TOPIC_MAX)
			head->target.text[i] = c;
	}
	head->to = VYOMA_TO_TOPIC;
	head->target.len = i <= VYOMA_TOPIC_MAX ? (__u8)i : VYOMA_TOPIC_MAX + 1;
	head->target.text[head->target.len] = '\0';
	head->too_long = i > head->target.len || levels > VYOMA_TOPIC_LEVELS;
	*legal = text[i - 1] != '/';
	return i;
}

static inline size_t vyoma_head_box(struct vyoma_head *head, const char *text, size_t len,
				    bool *legal)
{
	size_t name = head->target.len, span = vyoma_name_add_box(&head->target, text, len);

	head->to = VYOMA_TO_NAME;
	head->remote = true;
	head->too_long = name + span > VYOMA_NAME_MAX;
	*legal = span > 1;
	return span;
}

static inline size_t vyoma_head_tag(struct vyoma_head *head, const char *text, size_t len,
				    bool *legal)
{
	head->to = VYOMA_TO_CALL;
	head->tag = text;
	head->tag_len = (__u8)vyoma_name_span(NULL, text, len, legal);
	head->too_long |= head->tag_len > VYOMA_TAG_MAX;
	return head->tag_len;
}

static inline size_t vyoma_head_id(struct vyoma_head *head, const char *text, size_t len,
				   bool *legal)
{
	size_t i;

	head->to = VYOMA_TO_ANSWER;
	head->id = 0;
	for (i = 0; i < len && i < VYOMA_ID_DIGITS && text[i] >= '0' && text[i] <= '9'; i++)
		head->id = 10 * head->id + (__u64)(text[i] - '0');
	*legal = i;
	return i;
}

/* The same for all that can follow a name: "@BOX", and then "?TAG" or "#ID". */
static inline size_t vyoma_head_rest(struct vyoma_head *head, const char *text, size_t len,
				     bool *legal)
{
	size_t end = text[0] == '@' ? vyoma_head_box(head, text, len, legal) : 0;

	if (end < len && *legal && text[end] == '?')
		return end + 1 + vyoma_head_tag(head, text + end + 1, len - end - 1, legal);
	if (end < len && *legal && text[end] == '#')
		return end + 1 + vyoma_head_id(head, text + end + 1, len - end - 1, legal);
	return end;
}

/*
 * Judges the first @len bytes of a line, @len > 0. For a message, returns the
 * length of "@TARGET:" and of the one space after it, if that is there.
 */
static inline int vyoma_head_parse(struct vyoma_head *head, const char *line, size_t len)
{
	bool legal;
	size_t end;

	head->too_long = false;
	head->remote = false;
	/* Half of all messages. */
	if (VYOMA_STARTS(line, len, "@reply: ")) {
		head->to = VYOMA_TO_REPLY;
		head->target.len = sizeof("reply") - 1;
		__builtin_memcpy(head->target.text, "reply", sizeof("reply"));
		return sizeof("@reply: ") - 1;
	}
	if (line[0] != '@')
		return VYOMA_HEAD_PLAIN;
	legal = vyoma_name_scan(&head->target, line + 1, len - 1);
	end = head->target.len + 1U;
	if (end == len)
		return VYOMA_HEAD_UNDECIDED;
	if (__builtin_expect(line[end] == ':', 1))
		head->to = vyoma_name_target(&head->target);
	else if (end == 1 && line[end] == '/')
		end += vyoma_head_topic(head, line + 1, len - 1, &legal);
	else if (legal)
		end += vyoma_head_rest(head, line + end, len - end, &legal);
	if (end == len)
		return VYOMA_HEAD_UNDECIDED;
	if (!legal || line[end++] != ':')
		return VYOMA_HEAD_PLAIN;
	return (int)end + (end < len && line[end] == ' ');
}

/* The same for a line that has the very "@TARGET: " of @head, which is far quicker. If not, 0. */
static inline int vyoma_head_repeats(const struct vyoma_head *head, const char *line, size_t len)
{
	size_t name = head->target.len;

	if (len < name + 3 || line[0] != '@' || __builtin_memcmp(line + name + 1, ": ", 2) != 0)
		return 0;
	return vyoma_bytes_equal(line + 1, head->target.text, name) ? (int)name + 3 : 0;
}

/* Writes "@NAME: ", which is @name->len + 3 bytes, and returns its end. */
static inline char *vyoma_head_put(char *out, const struct vyoma_name *name)
{
	*out++ = '@';
	memcpy(out, name->text, name->len);
	out += name->len;
	*out++ = ':';
	*out++ = ' ';
	return out;
}

static inline unsigned long vyoma_word_at(const char *text)
{
	unsigned long word;

	__builtin_memcpy(&word, text, sizeof(word));
	return word;
}

#define VYOMA_EACH_BYTE(value) (~0UL / 0xff * (value))

/* Returns 0 unless the word at @text has a byte as low as CR. */
static inline unsigned long vyoma_low_bytes(const char *text)
{
	unsigned long word = vyoma_word_at(text);

	return (word - VYOMA_EACH_BYTE('\r' + 1)) & ~word & VYOMA_EACH_BYTE(0x80);
}

/* The same for four words at half the cost, but most bytes beyond ASCII count as low. */
static inline unsigned long vyoma_low_or_high_bytes(const char *text)
{
	const unsigned long low = VYOMA_EACH_BYTE('\r' + 1);
	const size_t word = sizeof(low);

	return ((vyoma_word_at(text) - low) | (vyoma_word_at(text + word) - low) |
		(vyoma_word_at(text + 2 * word) - low) | (vyoma_word_at(text + 3 * word) - low)) &
	       VYOMA_EACH_BYTE(0x80);
}

/* Returns the offset of the first CR or LF, or @len. */
static inline size_t vyoma_find_break(const char *text, size_t len)
{
	const size_t word = sizeof(unsigned long);
	size_t i = 0;

	while (len - i >= 4 * word && !vyoma_low_or_high_bytes(text + i))
		i += 4 * word;
	for (;;) {
		/* Skip words with no such byte: two at a time, then one. */
		while (len - i >= 2 * word &&
		       !(vyoma_low_bytes(text + i) | vyoma_low_bytes(text + i + word)))
			i += 2 * word;
		if (len - i >= word && !vyoma_low_bytes(text + i))
			i += word;
		/* Most often all that is left is a few bytes and the newline. */
		if (len - i <= word && len > word && i < len &&
		    !vyoma_low_bytes(text + len - 1 - word))
			i = len - 1;
		while (i < len && (unsigned char)text[i] > '\r')
			i++;
		if (i == len || text[i] == '\n' || text[i] == '\r')
			return i;
		i++;
	}
}

/*
 * Returns the length of the first character if any language's trim() removes
 * it: controls (Java), White_Space, the BOM (JavaScript), the zero-width
 * characters that were once spaces, and NEL and NBSP as Latin-1.
 */
static inline size_t vyoma_space_len(const unsigned char *s, size_t len)
{
	unsigned int c;

	if (s[0] <= ' ' || s[0] == 0x7f || s[0] == 0x85 || s[0] == 0xa0)
		return 1;
	if (len >= 2 && s[0] == 0xc2 && (s[1] == 0x85 || s[1] == 0xa0))
		return 2;
	if (len < 3 || (s[0] & 0xf0) != 0xe0 || (s[1] & 0xc0) != 0x80 || (s[2] & 0xc0) != 0x80)
		return 0;
	c = (s[0] & 0x0fU) << 12 | (s[1] & 0x3fU) << 6 | (s[2] & 0x3fU);
	if (c == 0x1680 || c == 0x180e || (c >= 0x2000 && c <= 0x200d) || c == 0x2028 ||
	    c == 0x2029 || c == 0x202f || c == 0x205f || c == 0x2060 || c == 0x3000 || c == 0xfeff)
		return 3;
	return 0;
}

/* Spares most messages the look below: they begin with a printable character that is not 'V'. */
static inline bool vyoma_text_suspect(const char *text, size_t len)
{
	return len && (text[0] == 'V' || (unsigned char)(text[0] - '!') > '~' - '!');
}

/* Whether @text, once trimmed, would pass for one of Vyoma's own lines. */
static inline bool vyoma_text_forged(const char *text, size_t len)
{
	size_t space;

	while (len && (space = vyoma_space_len((const unsigned char *)text, len))) {
		text += space;
		len -= space;
	}
	return len && text[0] == 'V' &&
	       (VYOMA_STARTS(text, len, VYOMA_LINE_INPUT) ||
		VYOMA_STARTS(text, len, VYOMA_LINE_SYSTEM) ||
		VYOMA_STARTS(text, len, VYOMA_LINE_DEVICE) ||
		VYOMA_STARTS(text, len, VYOMA_LINE_HANDOVER) ||
		VYOMA_STARTS(text, len, VYOMA_LINE_TOPIC) ||
		VYOMA_STARTS(text, len, VYOMA_LINE_ANSWER) ||
		VYOMA_STARTS(text, len, VYOMA_LINE_FAILED) ||
		VYOMA_STARTS(text, len, VYOMA_LINE_TIMER));
}

#endif
