// SPDX-License-Identifier: MIT
/*
 * graph: who may talk, and who does, for Graphviz.
 *
 * The kernel says whether an app has a list of peers, but not what is on it. So the lists
 * come from the config, and one counts for a running app only if their tags are the same. That
 * also goes for where an app may publish. Its subscriptions are the kernel's.
 */

#include "ctl/commands/graph.h"
#include "ctl/view/apps.h"
#include "ctl/view/facts.h"
#include "ctl/view/flows.h"
#include "ctl/view/print.h"
#include "ctl/view/traffic.h"
#include "ctl/view/usage.h"
#include "lib/base/text.h"
#include "lib/config/boot.h"
#include "lib/store/resolve.h"
#include "lib/store/store.h"

/* No name has a space in it. */
#define ANY_APP "any app"

struct graph {
	struct apps apps;
	char *config, *state;
	json_t *nodes; /* by name */
	json_t *edges; /* by both names, and any topic */
	struct flows flows;
	double secs;
	bool sampled;
};

/* Names that stand for something other than an app of this box. */
static bool is_place(const char *name)
{
	struct vyoma_name parsed;

	return !strcmp(name, ANY_APP) || !strcmp(name, NO_APP) || !strcmp(name, "vyomactl") ||
	       strchr(name, '@') ||
	       (vyoma_name_parse(&parsed, name, strlen(name)) && vyoma_name_reserved(&parsed));
}

/* The setting of "reaches" is none, any, peers, or unknown. */
static json_t *node(struct graph *graph, const char *name)
{
	const struct app *app = apps_find(&graph->apps, name);
	bool running = app && runs(&app->status);

	if (!json_object_get(graph->nodes, name) && (app || !is_place(name)))
		json_object_set_new(graph->nodes, name,
				    json_pack("{s:s,s:b,s:s}", "name", name, "running", running,
					      "reaches", "unknown"));
	return json_object_get(graph->nodes, name);
}

/* @topic is a pattern, or NULL for lines that are sent by name. */
static json_t *edge(struct graph *graph, const char *from, const char *to, const char *topic)
{
	__cleanup(freep) char *key = vyoma_format("%s %s /%s", from, to, topic ?: "");

	node(graph, from);
	node(graph, to);
	if (!json_object_get(graph->edges, key))
		json_object_set_new(graph->edges, key,
				    json_pack("{s:s,s:s,s:s*,s:b,s:i}", "from", from, "to", to,
					      "topic", topic, "listed", false, "lines", 0));
	return json_object_get(graph->edges, key);
}

static void add_lines(void *graph, const char *from, const char *to, const char *topic, bool listed,
		      uint64_t lines)
{
	json_t *talk = edge(graph, from, to, topic), *count = json_object_get(talk, "lines");

	if (listed)
		json_object_set_new(talk, "listed", json_true());
	json_integer_set(count, json_integer_value(count) + (json_int_t)lines);
}

static void set_patterns(json_t *by_name, const char *name, const struct vyoma_strings *patterns)
{
	if (patterns->count)
		json_object_set_new(by_name, name, json_strings(patterns));
}

/* @peers is NULL if the list is not known. */
static void add_grants(struct graph *graph, const char *name, uint32_t flags,
		       const struct vyoma_strings *peers)
{
	const char *reaches = peers ? "peers" : "unknown";

	if (!(flags & VYOMA_APP_STDIO))
		reaches = "none";
	else if (!(flags & VYOMA_APP_PEERS))
		reaches = "any";
	json_object_set_new(node(graph, name), "reaches", json_string(reaches));
	for (size_t i = 0; peers && !strcmp(reaches, "peers") && i < peers->count; i++)
		add_lines(graph, name, peers->items[i], NULL, true, 0);
}

/* Gives the grants of @spec to each of @apps that runs by it. Returns whether there is one. */
static bool add_instances(struct graph *graph, const struct vyoma_spec *spec,
			  const struct app *apps, size_t count)
{
	uint32_t tag = vyoma_spec_tag(spec);
	bool found = false;

	for (size_t i = 0; i < count; i++) {
		const struct vyoma_status *app = &apps[i].status;

		if (!runs(app) || !(app->flags & VYOMA_APP_MANAGED) || app->tag != tag)
			continue;
		/* "start --peer" can give a list to an app whose row has none. */
		add_grants(graph, app->name, app->flags,
			   spec->flags & VYOMA_APP_PEERS ? &spec->peers : NULL);
		set_patterns(graph->flows.publish, app->name, &spec->publish);
		found = true;
	}
	return found;
}

/* An app that does not run is drawn as it would start. */
static void add_spec(struct graph *graph, const struct vyoma_row *row,
		     const struct vyoma_spec *spec)
{
	const struct app *app = apps_find(&graph->apps, vyoma_row_name(row));
	/* Only a driver's row with a pattern has instances under other names than its own. */
	bool has_instance = row->match.pattern ? add_instances(graph, spec, graph->apps.items,
							       graph->apps.count) :
						 add_instances(graph, spec, app, !!app);

	if (row->match.pattern ? has_instance : app && runs(&app->status))
		return;
	add_grants(graph, vyoma_row_name(row), spec->flags, &spec->peers);
	set_patterns(graph->flows.publish, vyoma_row_name(row), &spec->publish);
	set_patterns(graph->flows.subscribe, vyoma_row_name(row), &spec->subscribe);
}

static void add_row(struct graph *graph, const struct vyoma_row *row)
{
	__cleanup(vyoma_spec_clear) struct vyoma_spec spec = {};
	struct vyoma_installed record;

	if (!row->package.len) {
		add_spec(graph, row, &row->spec);
		return;
	}
	if (vyoma_store_read(graph->state, &row->package, &record) || !record.current[0])
		return;
	if (vyoma_row_resolve(&spec, row, graph->state, graph->config,
			      record.trial[0] ? record.trial : record.current, NULL))
		warnx("the peers of %s are not shown: %s", row->package.text, vyoma_error());
	else
		add_spec(graph, row, &spec);
}

static void add_package(struct graph *graph, const struct vyoma_boot *boot, const char *name)
{
	struct vyoma_name package;
	struct vyoma_row *row;

	if (vyoma_strings_has(&boot->packages, name))
		return;
	for (size_t i = 0; i < boot->row_count; i++)
		if (!strcmp(boot->rows[i]->package.text, name))
			return;
	if (vyoma_parse_package_name(&package, name))
		return;
	row = vyoma_row_of_package(&package);
	add_row(graph, row);
	vyoma_row_put(row);
}

static void add_config(struct graph *graph)
{
	__cleanup(vyoma_strings_clear) struct vyoma_strings installed = {};
	__cleanup(vyoma_boot_clear) struct vyoma_boot boot = {};

	if (vyoma_boot_load(&boot, graph->config))
		warnx("the peers of the config are not shown: %s", vyoma_error());
	for (size_t i = 0; i < boot.row_count; i++)
		add_row(graph, boot.rows[i]);
	vyoma_store_list(graph->state, &installed);
	for (size_t i = 0; i < installed.count; i++)
		add_package(graph, &boot, installed.items[i]);
}

static void add_app(struct graph *graph, const struct app *app)
{
	__cleanup(vyoma_strings_clear) struct vyoma_strings patterns = {};

	if (runs(&app->status))
		add_grants(graph, app->status.name, app->status.flags, NULL);
	else if (app->configured)
		node(graph, app->status.name);
	usage_subscriptions(&app->usage, &patterns);
	set_patterns(graph->flows.subscribe, app->status.name, &patterns);
}

/* An app that does not run may be drawn with subscriptions, but has heard nothing by them. */
static void add_traffic(struct graph *graph, const struct traffic *traffic, json_t *subscribed)
{
	struct flows flows = graph->flows;

	flows.subscribe = subscribed;
	for (const struct pair *pair = traffic->pairs; pair < traffic->pairs + traffic->count;
	     pair++)
		if (pair->to[0] == '/')
			flows_seen(&flows, pair->from, pair->to + 1, pair->total);
		else
			add_lines(graph, pair->from, pair->to, NULL, false, pair->total);
}

static void listen_for(struct graph *graph, struct traffic *traffic, int64_t deadline)
{
	traffic_start(traffic);
	while (vyoma_ms_until(deadline)) {
		int64_t due = vyoma_deadline(ROUND_MS);

		due = due < deadline ? due : deadline;
		while (vyoma_ms_until(due))
			traffic_listen(traffic, -1, due);
		apps_look(&graph->apps);
		traffic_tally(traffic, &graph->apps);
		graph->sampled |= traffic->sampled;
		graph->secs += graph->apps.secs;
	}
	traffic_hush(traffic);
}

/* A row's pattern, unlike a name, is whatever its author wrote. */
static void print_id(const char *name)
{
	__cleanup(freep) char *shown = vyoma_escape(name, strlen(name));

	putchar('"');
	for (const char *c = shown; *c; c++)
		printf("%s%c", *c == '"' || *c == '\\' ? "\\" : "", *c);
	putchar('"');
}

static void print_arrow(const char *from, const char *to)
{
	putchar('\t');
	print_id(from);
	fputs(" -> ", stdout);
	print_id(to);
}

static void print_node(const json_t *app)
{
	const char *name = text_of(app, "name"), *reaches = text_of(app, "reaches");
	bool running = json_is_true(json_object_get(app, "running"));

	putchar('\t');
	print_id(name);
	if (!running)
		puts(" [shape=box, color=gray50, fontcolor=gray50, label=\"\\N\\n(not running)\"];");
	else if (!strcmp(reaches, "none"))
		puts(" [shape=box, label=\"\\N\\n(no stdio)\"];");
	else if (!strcmp(reaches, "unknown"))
		puts(" [shape=box, label=\"\\N\\n(peers not known)\"];");
	else
		puts(" [shape=box];");
	if (strcmp(reaches, "any") != 0)
		return;
	print_arrow(name, ANY_APP);
	puts(" [style=dashed, color=gray50];");
}

static void print_edge(const struct graph *graph, const json_t *talk)
{
	const json_t *sender = json_object_get(graph->nodes, text_of(talk, "from"));
	double lines = json_number_value(json_object_get(talk, "lines"));
	const char *topic = text_of(talk, "topic"), *to = text_of(talk, "to");
	char count[COUNT_TEXT];
	bool replies;

	print_arrow(text_of(talk, "from"), to);
	if (topic && lines <= 0) {
		printf(" [style=dashed, color=gray50, fontcolor=gray50, label=\"/%s\"];\n", topic);
		return;
	}
	if (topic) {
		printf(" [style=bold, label=\"/%s: %s%s\"];\n", topic, graph->sampled ? "~" : "",
		       count_text(count, lines));
		return;
	}
	if (lines <= 0) {
		puts(" [style=dashed, color=gray50];");
		return;
	}
	/* Only what passes the grants is heard, and a reply needs none. */
	replies = sender && !strcmp(text_of(sender, "reaches"), "peers") &&
		  !json_is_true(json_object_get(talk, "listed")) &&
		  (!is_place(to) || strchr(to, '@'));
	printf(" [style=bold, label=\"%s%s%s\"];\n", graph->sampled ? "~" : "",
	       count_text(count, lines), replies ? " in reply" : "");
}

static void print_dot(const struct graph *graph)
{
	const char *key;
	json_t *value;

	puts("digraph vyoma {\n\trankdir=LR;\n\tnode [shape=plaintext];");
	printf("\tlabel=\"dashed: may talk; bold: lines in %.1f s%s\";\n", graph->secs,
	       graph->sampled ? " (sampled: estimates, and quiet pairs may be missing)" : "");
	json_object_foreach(graph->nodes, key, value)
		print_node(value);
	json_object_foreach(graph->edges, key, value)
		print_edge(graph, value);
	puts("}");
}

static json_t *values_of(json_t *object)
{
	json_t *list = json_array(), *value;
	const char *key;

	json_object_foreach(object, key, value)
		json_array_append(list, value);
	return list;
}

static void graph_clear(struct graph *graph)
{
	apps_clear(&graph->apps);
	free(graph->config);
	free(graph->state);
	json_decref(graph->nodes);
	json_decref(graph->edges);
	json_decref(graph->flows.publish);
	json_decref(graph->flows.subscribe);
}

int ctl_graph(const struct request *req)
{
	__cleanup(traffic_clear) struct traffic traffic = {};
	__cleanup(graph_clear) struct graph graph = {
		.apps.patience_ms = DAEMON_PATIENCE_MS,
		.config = realpath(VYOMA_RUN_DIR "/config", NULL),
		.state = realpath(VYOMA_RUN_DIR "/state", NULL),
		.nodes = json_object(),
		.edges = json_object(),
		.flows = { json_object(), json_object(), add_lines, &graph },
	};
	json_auto_t *subscribed = NULL;
	int listen_ms = vyoma_ms_until(req->deadline);

	/* A daemon that is slow to answer must not use the time up. */
	apps_look(&graph.apps);
	if (listen_ms)
		listen_for(&graph, &traffic, vyoma_deadline(listen_ms));

	for (size_t i = 0; i < graph.apps.count; i++)
		add_app(&graph, &graph.apps.items[i]);
	subscribed = json_copy(graph.flows.subscribe);
	if (graph.config && graph.state)
		add_config(&graph);
	flows_granted(&graph.flows);
	add_traffic(&graph, &traffic, subscribed);

	if (req->options & OPT_JSON)
		json_print(json_pack("{s:I,s:b,s:o,s:o}", "listened_ms",
				     (json_int_t)(graph.secs * 1000), "sampled", graph.sampled,
				     "apps", values_of(graph.nodes), "edges",
				     values_of(graph.edges)));
	else
		print_dot(&graph);
	return 0;
}
