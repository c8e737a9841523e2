// SPDX-License-Identifier: MIT

#include <ctype.h>
#include <strings.h>

#include "lib/base/text.h"
#include "lib/config/boot.h"
#include "lib/config/manifest.h"

#define MATCH(field) offsetof(struct vyoma_row, match.field)
#define LINK(field) offsetof(struct vyoma_row, spec.link.field)
#define HEX "0123456789abcdefABCDEF"

#define GAP_MS_MAX 10000

#define PORT "{port}"
#define SERIAL "{serial}"

/* Returns what follows four hex digits, with or without "0x"; or NULL. */
static const char *parse_id_half(uint16_t *half, const char *text)
{
	text += strspn(text, " ");
	text += strncasecmp(text, "0x", 2) ? 0 : 2;
	if (strspn(text, HEX) != 4)
		return NULL;
	*half = strtoul(text, NULL, 16);
	return text + 4 + strspn(text + 4, " ");
}

static VYOMA_READER(read_id)
{
	struct vyoma_match *match = field;
	const char *rest = parse_id_half(&match->vid, value->text ?: "");

	rest = rest && *rest == ':' ? parse_id_half(&match->pid, rest + 1) : NULL;
	if (rest && !*rest)
		return 0;
	return vyoma_fail(
		EINVAL,
		"id must be vendor and product, four hex digits each, like \"0403:6001\": see 'vyomactl devices'");
}

static VYOMA_READER(read_usb_port)
{
	const char *text = value->text ?: "";
	size_t bus = strspn(text, "0123456789");

	if (!bus || text[bus] != '-' || !text[bus + 1] ||
	    text[bus + 1 + strspn(text + bus + 1, "0123456789.")])
		return vyoma_fail(EINVAL,
				  "port must be like \"1-2\" or \"1-2.3\": see 'vyomactl devices'");
	return vyoma_read_string(config, value, key, field);
}

static VYOMA_READER(read_device)
{
	if (value->type != VYOMA_TOML_STRING || value->text[0] != '/')
		return vyoma_fail(EINVAL, "device must be the path of a node, like \"/dev/ttyS1\"");
	return vyoma_read_string(config, value, key, field);
}

static VYOMA_READER(read_class)
{
	if (vyoma_read_u32(config, value, key, field))
		return vyoma_fail(
			EINVAL,
			"pci_class must be six hex digits after 0x, with no quotes, like 0x070002");
	return 0;
}

/* Any other is more likely a slip of the finger than a device's. */
static VYOMA_READER(read_baud)
{
	static const uint32_t rates[] = {
		50,	 75,	  110,	   134,	    150,     200,      300,	600,	 1200,
		1800,	 2400,	  4800,	   7200,    9600,    14400,    19200,	28800,	 31250,
		38400,	 56000,	  57600,   74880,   76800,   115200,   128000,	230400,	 250000,
		256000,	 460800,  500000,  576000,  921600,  1000000,  1152000, 1500000, 2000000,
		2500000, 3000000, 3500000, 4000000, 6000000, 12000000,
	};
	uint32_t *baud = field, nearest = rates[0];

	if (vyoma_read_u32(config, value, key, field))
		return vyoma_fail(EINVAL,
				  "baud must be a rate with no quotes, like 9600 or 115200");
	for (size_t i = 0; i < ARRAY_SIZE(rates); i++)
		if (labs((long)rates[i] - *baud) < labs((long)nearest - *baud))
			nearest = rates[i];
	if (nearest != *baud)
		return vyoma_fail(
			EINVAL,
			"baud %u is no usual rate: did you mean %u? If not, write custom_baud = %u",
			*baud, nearest, *baud);
	return 0;
}

static VYOMA_READER(read_format)
{
	char format[5] = "";
	size_t len = 0;

	for (const char *c = value->text ?: ""; *c && len < sizeof(format) - 1; c++)
		if (!strchr("-/, ", *c))
			format[len++] = (char)toupper((unsigned char)*c);
	if (value->type != VYOMA_TOML_STRING || len != 3 || !strchr("5678", format[0]) ||
	    !strchr("NEOMS", format[1]) || !strchr("12", format[2]))
		return vyoma_fail(
			EINVAL,
			"format must be data bits (5 to 8), parity (N, E, O, M or S) and stop bits (1 or 2), like \"8N1\"");
	free(*(char **)field);
	*(char **)field = vyoma_need(strdup(format));
	return 0;
}

/* In single quotes TOML keeps a backslash, and nobody means that. */
static VYOMA_READER(read_eol)
{
	static const char *const spellings[][3] = {
		{ "\n", "\\n", "lf" },
		{ "\r", "\\r", "cr" },
		{ "\r\n", "\\r\\n", "crlf" },
		{ "", "", "none" },
	};

	for (size_t i = 0; value->type == VYOMA_TOML_STRING && i < ARRAY_SIZE(spellings); i++) {
		for (size_t j = 0; j < ARRAY_SIZE(spellings[i]); j++) {
			if (strcasecmp(value->text, spellings[i][j]) != 0)
				continue;
			free(*(char **)field);
			*(char **)field = vyoma_need(strdup(spellings[i][0]));
			return 0;
		}
	}
	return vyoma_fail(EINVAL, "eol must be \"\\n\", \"\\r\", \"\\r\\n\" or \"\"");
}

static VYOMA_READER(read_switch)
{
	bool on;
	int err = vyoma_read_bool(config, value, key, &on);

	*(uint32_t *)field = on ? VYOMA_SWITCH_ON : VYOMA_SWITCH_OFF;
	return err;
}

/* Other tools want the line end before a prompt as a part of it, and it may be in single quotes. */
static VYOMA_READER(read_prompt)
{
	const char *text = value->type == VYOMA_TOML_STRING ? value->text : "";

	if (!text[0] || strpbrk(text, "\r\n") || (text[0] == '\\' && strspn(text + 1, "rn")))
		return vyoma_fail(EINVAL,
				  "prompt must be text in quotes with no line end, like \">\"");
	return vyoma_read_string(config, value, key, field);
}

static void put_folded(FILE *out, const char *text)
{
	for (; *text; text++)
		fputc(isascii(*text) && isalnum(*text) ? *text : '-', out);
}

/* A device chooses its serial number, so all that it can add to a name is [a-z0-9-]. */
int vyoma_driver_name(struct vyoma_name *name, const char *pattern, const char *port,
		      const char *serial)
{
	__cleanup(freep) char *text = NULL;
	size_t len;
	FILE *out = vyoma_need(open_memstream(&text, &len));

	while (*pattern) {
		if (!strncasecmp(pattern, PORT, strlen(PORT))) {
			put_folded(out, port);
			pattern += strlen(PORT);
		} else if (!strncasecmp(pattern, SERIAL, strlen(SERIAL))) {
			put_folded(out, serial);
			pattern += strlen(SERIAL);
		} else {
			fputc(*pattern++, out);
		}
	}
	fclose(out);
	return vyoma_parse_app_name(name, vyoma_need(text));
}

static VYOMA_READER(read_pattern)
{
	struct vyoma_row *row = field;

	if (value->type != VYOMA_TOML_STRING || !strpbrk(value->text, "{}"))
		return vyoma_read_name(config, value, key, &row->spec);
	if (strlen(value->text) > VYOMA_NAME_MAX ||
	    vyoma_driver_name(&row->spec.name, value->text, "port", "serial"))
		return vyoma_fail(EINVAL,
				  "name must be letters, digits and '-', with " PORT " or " SERIAL
				  " where they differ, like \"meter-" PORT "\"");
	return vyoma_read_string(config, value, key, &row->match.pattern);
}

const struct vyoma_key vyoma_usb_keys[] = {
	{ .name = "id", read_id, offsetof(struct vyoma_row, match) },
	{ .name = "serial", vyoma_read_string, MATCH(serial) },
	{ .name = "port", read_usb_port, MATCH(port) },
	{ .name = "interface", vyoma_read_u32, MATCH(interface), 0, UINT8_MAX },
	{ .name = "node",
	  vyoma_read_choice,
	  MATCH(node),
	  .detail = VYOMA_WORDS("auto", "tty", "hidraw", "usb") },
	{},
};

const struct vyoma_key vyoma_hardware_keys[] = {
	{ .name = "device", read_device, MATCH(device) },
	{ .name = "pci_class", read_class, MATCH(pci_class), 0, 0xffffff },
	{ .name = "port", vyoma_read_string, MATCH(port) },
	{},
};

const struct vyoma_key vyoma_link_keys[] = {
	{ .name = "name", read_pattern },
	{ .name = "mode",
	  vyoma_read_choice,
	  LINK(mode),
	  .detail = VYOMA_WORDS("lines", "hex", "node") },
	{ .name = "baud", read_baud, LINK(baud), 1, 100000000 },
	{ .name = "custom_baud", vyoma_read_u32, LINK(baud), 1, 100000000 },
	{ .name = "format", read_format, LINK(format) },
	{ .name = "flow",
	  vyoma_read_choice,
	  LINK(flow),
	  .detail = VYOMA_WORDS("none", "rtscts", "xonxoff") },
	{ .name = "eol", read_eol, LINK(eol) },
	{ .name = "dtr", read_switch, LINK(dtr) },
	{ .name = "rts", read_switch, LINK(rts) },
	{ .name = "rs485", read_switch, LINK(rs485) },
	{ .name = "gap_ms", vyoma_read_u32, LINK(gap_ms), 1, GAP_MS_MAX },
	{ .name = "prompt", read_prompt, LINK(prompt) },
	{},
};

void vyoma_driver_defaults(struct vyoma_row *row)
{
	row->restart = VYOMA_RESTART_ALWAYS;
	row->match.interface = VYOMA_ANY_INTERFACE;
	row->match.pci_class = VYOMA_NO_CLASS;
	row->spec.link.baud = 115200;
	row->spec.link.format = vyoma_need(strdup("8N1"));
	row->spec.link.eol = vyoma_need(strdup("\n"));
}

/* Whether the app can be a driver in the mode that its row asks for. */
int vyoma_driver_fits(const struct vyoma_spec *spec)
{
	if (spec->link.mode == VYOMA_MODE_NODE && !spec->native)
		return vyoma_fail(
			EINVAL,
			"a WASI app cannot open a node: use mode = \"lines\" or \"hex\", or a native driver");
	if (spec->link.mode != VYOMA_MODE_NODE && !(spec->flags & VYOMA_APP_STDIO))
		return vyoma_fail(
			EINVAL,
			"the driver could not hear its device: add stdio = true under [capabilities] in its manifest");
	return 0;
}

/* Returns a key of the port that the rest of the row rules out, and sets the error; or NULL. */
static const char *conflicting_port_key(const struct vyoma_row *row)
{
	const struct vyoma_link *link = &row->spec.link;
	bool no_tty = row->match.node == VYOMA_NODE_HIDRAW || row->match.node == VYOMA_NODE_USB;
	bool rs485 = link->rs485 == VYOMA_SWITCH_ON, rtscts = link->flow == VYOMA_FLOW_RTSCTS;
	bool opens_node = link->mode == VYOMA_MODE_NODE;
	static const char serial_only[] =
		"is for a serial port, and the row's node is none: remove one of them";
	static const char raised[] =
		"cannot stay false in mode \"node\", as the driver's own open() raises it: let the driver lower it";
	const struct {
		const char *key;
		bool conflicts;
		const char *why;
	} rules[] = {
		{ "dtr", link->dtr && no_tty, serial_only },
		{ "rts", link->rts && no_tty, serial_only },
		{ "rs485", link->rs485 && no_tty, serial_only },
		{ "gap_ms", link->gap_ms && no_tty, serial_only },
		{ "gap_ms", link->gap_ms && link->mode != VYOMA_MODE_HEX,
		  "ends a frame of hex: add mode = \"hex\", or remove it" },
		{ "prompt", link->prompt && link->mode != VYOMA_MODE_LINES,
		  "is a line of text: use mode = \"lines\", or remove it" },
		{ "rts", link->rts && rtscts,
		  "is driven by flow = \"rtscts\": remove one of them" },
		{ "rts", link->rts && rs485, "is driven by rs485 = true: remove one of them" },
		{ "rs485", rs485 && rtscts,
		  "needs RTS, and so does flow = \"rtscts\": remove one of them" },
		{ "dtr", link->dtr == VYOMA_SWITCH_OFF && opens_node, raised },
		{ "rts", link->rts == VYOMA_SWITCH_OFF && opens_node, raised },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rules); i++) {
		if (rules[i].conflicts) {
			vyoma_set_error("%s %s", rules[i].key, rules[i].why);
			return rules[i].key;
		}
	}
	return NULL;
}

/* The checks that involve several keys. */
int vyoma_driver_check(const struct vyoma_row *row, struct vyoma_config *config,
		       const struct vyoma_toml *table)
{
	const struct vyoma_match *match = &row->match;
	const char *key;

	if (row->kind == VYOMA_ROW_USB && !vyoma_config_find(table, "id")) {
		key = "id";
		vyoma_set_error(
			"the row has no device: add id = \"0403:6001\", from 'vyomactl devices'");
	} else if (row->kind == VYOMA_ROW_HARDWARE &&
		   !match->device == (match->pci_class == VYOMA_NO_CLASS)) {
		key = "pci_class";
		vyoma_set_error(
			"give the row either device = \"/dev/ttyS1\" or pci_class = 0x070002");
	} else if (match->device && (match->port || match->pattern)) {
		key = match->port ? "port" : "name";
		vyoma_set_error("a node is one device, with no port or serial number: remove that");
	} else if (vyoma_config_find(table, "baud") && vyoma_config_find(table, "custom_baud")) {
		key = "custom_baud";
		vyoma_set_error("a row has baud or custom_baud, not both: remove one");
	} else if (match->node == VYOMA_NODE_USB && row->spec.link.mode != VYOMA_MODE_NODE) {
		key = "node";
		vyoma_set_error("a usb node carries no lines: add mode = \"node\"");
	} else if (row->spec.program && vyoma_driver_fits(&row->spec)) {
		key = "mode";
	} else {
		key = conflicting_port_key(row);
	}
	if (!key)
		return 0;
	return vyoma_config_blame(config, (vyoma_config_find(table, key) ?: table)->line);
}

void vyoma_match_clear(struct vyoma_match *match)
{
	free(match->serial);
	free(match->port);
	free(match->device);
	free(match->pattern);
}
