/* SPDX-License-Identifier: MIT */
/* What people type, and what is safe to show them. */
#ifndef VYOMA_LIB_TEXT_H
#define VYOMA_LIB_TEXT_H

#include <linux/vyoma_topic.h>
#include <stdbool.h>
#include <stdint.h>

int vyoma_parse_name(struct vyoma_name *name, const char *text);
int vyoma_parse_app_name(struct vyoma_name *name, const char *text);
int vyoma_parse_box(struct vyoma_name *box, const char *text);
int vyoma_parse_peer(struct vyoma_name *peer, const char *text);
int vyoma_parse_pattern(struct vyoma_pattern *pattern, const char *text);
int vyoma_parse_topic(struct vyoma_pattern *topic, const char *text);
int vyoma_parse_number(uint64_t *number, const char *text, uint64_t max);
int vyoma_parse_size(uint64_t *bytes, const char *text);
int vyoma_parse_seconds(int64_t *ms, const char *text);

/* Whether two names, or two addresses, are the same, however each is written. */
bool vyoma_same_host(const char *a, const char *b);

#define VYOMA_BOM "\xef\xbb\xbf"

#define VYOMA_DECIMAL_SIZE sizeof("18446744073709551615")

/* Returns @number as text, at the end of @space. It is for where snprintf() costs too much. */
const char *vyoma_decimal(char space[VYOMA_DECIMAL_SIZE], uint64_t number);

#define VYOMA_SIZE_TEXT 16

const char *vyoma_size_text(char out[VYOMA_SIZE_TEXT], uint64_t bytes);

/* Whether vyoma_escape() would leave it as it is. This is much the faster of the two. */
bool vyoma_is_printable(const char *text, size_t len);
char *vyoma_escape(const char *text, size_t len);
uint32_t vyoma_fingerprint(const char *text);

#endif
