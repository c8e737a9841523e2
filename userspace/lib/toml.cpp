// SPDX-License-Identifier: MIT

#include <algorithm>
#include <cstdio>
#include <cstring>

/* No exception may reach C, and nothing is ever written back as TOML. */
#define TOML_EXCEPTIONS 0
#define TOML_ENABLE_FORMATTERS 0
#define TOML_MAX_NESTED_VALUES 32

/* 3.3 asserts, or with NDEBUG assumes, things that a wrong file breaks, and then reports them. */
#undef NDEBUG
#define TOML_ASSERT(condition) static_cast<void>(0)
#include <toml++/toml.h>

#include "toml.h"

static char *copy(std::string_view text)
{
	char *result = new char[text.size() + 1]();

	text.copy(result, text.size());
	return result;
}

static void convert_value(vyoma_toml &out, const toml::node &node)
{
	char text[32] = "";

	out.type = VYOMA_TOML_OTHER;
	if (auto *string = node.as_string();
	    string && string->get().find('\0') == std::string::npos) {
		out.type = VYOMA_TOML_STRING;
		out.text = copy(string->get());
		return;
	}
	if (auto *integer = node.as_integer()) {
		out.type = VYOMA_TOML_INTEGER;
		out.number = static_cast<double>(integer->get());
		snprintf(text, sizeof(text), "%lld", static_cast<long long>(integer->get()));
	} else if (auto *real = node.as_floating_point()) {
		out.type = VYOMA_TOML_FLOAT;
		out.number = real->get();
		snprintf(text, sizeof(text), "%.15g", out.number);
	} else if (auto *boolean = node.as_boolean()) {
		out.type = VYOMA_TOML_BOOLEAN;
		out.number = boolean->get();
		snprintf(text, sizeof(text), "%s", boolean->get() ? "true" : "false");
	}
	out.text = copy(text);
}

static void convert(vyoma_toml &out, std::string_view key, const toml::node &node)
{
	out.key = copy(key);
	out.line = node.source().begin.line;
	if (auto *table = node.as_table()) {
		out.type = VYOMA_TOML_TABLE;
		out.items = new vyoma_toml[table->size()]();
		for (auto &&[name, value] : *table)
			convert(out.items[out.count++], name.str(), value);
		std::stable_sort(out.items, out.items + out.count,
				 [](auto &a, auto &b) { return a.line < b.line; });
	} else if (auto *array = node.as_array()) {
		out.type = VYOMA_TOML_ARRAY;
		out.items = new vyoma_toml[array->size()]();
		for (auto &value : *array)
			convert(out.items[out.count++], key, value);
	} else {
		convert_value(out, node);
	}
}

void vyoma_toml_parse(vyoma_toml *root, const char *text, size_t len)
{
	toml::parse_result result = toml::parse(std::string_view(text, len));

	*root = {};
	if (result) {
		convert(*root, "", result.table());
		return;
	}
	root->type = VYOMA_TOML_ERROR;
	root->line = result.error().source().begin.line;
	root->text = copy(result.error().description());
}

void vyoma_toml_clear(vyoma_toml *node)
{
	for (size_t i = 0; i < node->count; i++)
		vyoma_toml_clear(&node->items[i]);
	delete[] node->items;
	delete[] node->key;
	delete[] node->text;
	*node = {};
}
