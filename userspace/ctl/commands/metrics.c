// SPDX-License-Identifier: MIT
/*
 * metrics: the box, for Prometheus. The daemon keeps none of the counters, so none starts over
 * with it. They are the kernel's, by name, and for CPU time the cgroups'.
 */

#include <linux/vyoma_text.h>
#include <math.h>
#include <time.h>

#include "ctl/commands/metrics.h"
#include "ctl/view/apps.h"
#include "ctl/view/devices.h"
#include "ctl/view/link.h"
#include "ctl/view/print.h"
#include "ctl/view/prometheus.h"
#include "lib/base/paths.h"
#include "lib/base/problems.h"
#include "lib/store/store.h"

#define STATE VYOMA_RUN_DIR "/state"

/* The values of which an app has at most one each. */
enum figure {
	UP,
	READY,
	WANTED,
	BLOCKED,
	START_TIME,
	RESTARTS,
	DEATHS,
	DEATH_TIME,
	FAILED,
	INBOX_USED,
	INBOX_SIZE,
	MEMORY,
	MEMORY_LIMIT, /* is read with MEMORY, so must follow it */
	CPU,
	PUBLISHED, /* from here on, only an app that uses the feature has one */
	UNHEARD,
	KEPT,
	SUBSCRIPTIONS,
	CALLS_MADE,
	CALLS_FAILED,
	CALLS_PENDING,
	CALLS_ANSWERED,
	TIMERS,
	FIGURE_COUNT,
};

static const struct {
	const char *name, *help;
} figures[FIGURE_COUNT] = {
	[UP] = { "app_up", "Whether the app runs." },
	[READY] = { "app_ready", "Whether the app runs and is ready." },
	[WANTED] = { "app_wanted", "Whether vyomad means the app to be running." },
	[BLOCKED] = { "app_blocked", "Whether the app waits for room in another's inbox." },
	[START_TIME] = { "app_start_time_seconds", "When the running instance started." },
	[RESTARTS] = { "app_restarts_total", "Instances after the first." },
	[DEATHS] = { "app_deaths_total", "Instances that have ended, in any way." },
	[DEATH_TIME] = { "app_last_death_time_seconds", "When an instance last ended." },
	[FAILED] = { "app_last_death_failed", "Whether that end was other than exit status 0." },
	[INBOX_USED] = { "app_inbox_used_bytes", "What waits in the app's inbox." },
	[INBOX_SIZE] = { "app_inbox_size_bytes", "What the app's inbox can hold." },
	[MEMORY] = { "app_memory_bytes", "The memory that the app uses." },
	[MEMORY_LIMIT] = { "app_memory_limit_bytes", "The memory that the app may use." },
	[CPU] = { "app_cpu_seconds_total", "The CPU time of all the app's instances." },
	[PUBLISHED] = { "app_published_total", "Lines that the app has published on topics." },
	[UNHEARD] = { "app_unheard_total", "Those of them that had no subscriber." },
	[KEPT] = { "app_kept_topics", "Topics whose newest line is kept for the app." },
	[SUBSCRIPTIONS] = { "app_subscriptions", "Patterns to which the app is subscribed." },
	[CALLS_MADE] = { "app_calls_made_total", "Calls that the app has made." },
	[CALLS_FAILED] = { "app_calls_failed_total", "Those of them that have failed." },
	[CALLS_PENDING] = { "app_calls_pending", "Those of them that are under way." },
	[CALLS_ANSWERED] = { "app_calls_answered_total", "Calls that the app has answered." },
	[TIMERS] = { "app_timers", "Timers that the app has set." },
};

struct box {
	struct apps apps;
	json_t *units; /* what the daemon says of each of its apps, by name */
	json_t *devices;
	int64_t boot_time_ns;
};

#define for_each_app(app, box)                                                                   \
	for (size_t index = 0; index < (box)->apps.count && ((app) = &(box)->apps.items[index]); \
	     index++)

static int64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

/* In whole seconds, since a fraction would differ from one scrape to the next. */
static double unix_time(const struct box *box, uint64_t uptime_ns)
{
	int64_t secs = (box->boot_time_ns + (int64_t)uptime_ns) / 1000000000;

	return (double)secs;
}

/* In pages, since a command for each app would have the daemon walk all its apps for each. */
static json_t *ask_units(int64_t deadline)
{
	struct vyoma_cmd cmd = { .op = VYOMA_OP_STATES };
	json_t *units = json_object();

	for (size_t count = VYOMA_CMD_LIST_MAX; count == VYOMA_CMD_LIST_MAX; cmd.index += count) {
		json_auto_t *page = NULL;

		json_ask(&page, &cmd, deadline);
		json_object_update(units, page);
		count = json_object_size(page);
	}
	return units;
}

/* A count of failures begins at 0 with the first use, so that an alert sees its first rise. */
static double usage_figure(const struct vyoma_usage *usage, enum figure figure)
{
	const struct {
		uint64_t value, used;
	} all[FIGURE_COUNT] = {
		[PUBLISHED] = { usage->published },
		[UNHEARD] = { usage->unheard, usage->published },
		[KEPT] = { usage->kept, usage->published },
		[SUBSCRIPTIONS] = { usage->subscriptions },
		[CALLS_MADE] = { usage->calls_made },
		[CALLS_FAILED] = { usage->calls_failed, usage->calls_made },
		[CALLS_PENDING] = { usage->calls, usage->calls_made },
		[CALLS_ANSWERED] = { usage->calls_answered },
		[TIMERS] = { usage->timers },
	};

	return all[figure].value || all[figure].used ? (double)all[figure].value : NAN;
}

/* Returns NAN if the app has no such value. */
static double figure_of(const struct box *box, struct app *app, enum figure figure)
{
	const struct vyoma_status *status = &app->status;
	const struct vyoma_death *death = &status->death;
	bool has_inbox = runs(status) || status->marks & VYOMA_MARK_HELD;
	const json_t *unit;

	switch (figure) {
	case UP:
		return runs(status);
	case READY:
		return status->state == VYOMA_STATE_READY;
	case WANTED:
		unit = json_object_get(box->units, status->name);
		return unit ? (double)json_is_true(json_object_get(unit, "wanted")) : NAN;
	case BLOCKED:
		return runs(status) && status->waits_for[0];
	case START_TIME:
		return runs(status) ? unix_time(box, status->started_ns) : NAN;
	case RESTARTS:
		return restarts(status);
	case DEATHS:
		return status->deaths;
	case DEATH_TIME:
		return death->how ? unix_time(box, death->uptime_ns) : NAN;
	case FAILED:
		return death->how ? (double)(death->how != VYOMA_HOW_EXITED || death->status) : NAN;
	case INBOX_USED:
		return has_inbox ? (double)status->inbox_used : NAN;
	case INBOX_SIZE:
		return has_inbox ? (double)status->inbox_size : NAN;
	case MEMORY:
		return runs(status) ? (double)memory_bytes(status, &app->memory_limit) : NAN;
	case MEMORY_LIMIT:
		return app->memory_limit ? (double)app->memory_limit : NAN;
	case CPU:
		return app->configured || status->flags & VYOMA_APP_MANAGED ?
			       (double)cpu_usec(status->name) / 1e6 :
			       NAN;
	default:
		return usage_figure(&app->usage, figure);
	}
}

static void print_figures(const struct box *box)
{
	int count = box->apps.any_usage ? FIGURE_COUNT : PUBLISHED;
	struct app *app;

	for (int figure = 0; figure < count; figure++) {
		metric_begin(figures[figure].name, figures[figure].help);
		for_each_app(app, box) {
			double value = figure_of(box, app, figure);

			if (!isnan(value))
				metric_sample(value, LABELS("app", app->status.name));
		}
	}
}

static void print_states(struct box *box)
{
	struct app *app;

	metric_begin("app_state", "The app's state, as in vyomactl status. It is always 1.");
	for_each_app(app, box) {
		const json_t *unit = json_object_get(box->units, app->status.name);

		metric_sample(1, LABELS("app", app->status.name, "state",
					unit ? state_word(&app->status, unit) :
					       app_state(&box->apps, app)));
	}
	metric_begin("app_last_death_info", "How an instance last ended. It is always 1.");
	for_each_app(app, box) {
		const struct vyoma_death *death = &app->status.death;
		json_auto_t *told = json_death(death);
		char status[16];

		if (!death->how)
			continue;
		sprintf(status, "%u", death->status);
		metric_sample(1,
			      LABELS("app", app->status.name, "how", text_of(told, "how"), "cause",
				     text_of(told, "by")	   ?:
					     text_of(told, "kind") ?:
								     status));
	}
}

static const char *const directions[] = { "in", "out" };

static const __u64 *drops_of(const struct app *app, int direction)
{
	return direction ? app->status.dropped_out : app->status.dropped_in;
}

static void print_lines(const struct box *box)
{
	struct app *app;

	metric_begin("app_lines_total", "Lines that the app was sent (in), and has sent (out).");
	for_each_app(app, box)
		for (int out = 0; out <= 1; out++)
			metric_sample((double)(out ? app->status.lines_out : app->status.lines_in),
				      LABELS("app", app->status.name, "direction",
					     directions[out]));
}

/* An alert on a rise needs a series from before the first drop, and one for each reason is many. */
static void print_drops(const struct box *box)
{
	struct app *app;

	metric_begin("app_drops_total", "Dropped lines for the app (in), and from it (out).");
	for_each_app(app, box)
		for (int out = 0; out <= 1; out++)
			metric_sample((double)drops_sum(drops_of(app, out)),
				      LABELS("app", app->status.name, "direction",
					     directions[out]));
	metric_begin("app_drops_by_reason_total", "The same, for each reason that has occurred.");
	for_each_app(app, box)
		for (int out = 0; out <= 1; out++)
			for (int reason = 0; reason < VYOMA_DROP_COUNT; reason++)
				if (drops_of(app, out)[reason])
					metric_sample((double)drops_of(app, out)[reason],
						      LABELS("app", app->status.name, "direction",
							     directions[out], "reason",
							     vyoma_drop_word(reason)));
}

/* Whether @key is new to the set @seen. Prometheus refuses a series that comes twice. */
static bool is_first(json_t *seen, const char *key)
{
	return !json_object_get(seen, key) && !json_object_set_new_nocheck(seen, key, json_true());
}

static void print_problems(const struct box *box)
{
	json_auto_t *seen = json_object();
	size_t count = 0, index;
	json_t *device;

	metric_begin("problem", "What runs degraded; vyomactl status tells more. It is always 1.");
	for (int kind = 0; kind < VYOMA_PROBLEM_KINDS; kind++) {
		__cleanup(vyoma_strings_clear) struct vyoma_strings names = {};
		__cleanup(freep) char *folder = vyoma_problem_folder(kind);

		vyoma_problem_names(kind, &names);
		vyoma_strings_sort(&names);
		for (size_t i = 0; i < names.count; i++, count++)
			metric_sample(1, LABELS("app",
						strcmp(names.items[i], VYOMA_BOX) ? names.items[i] :
										    "",
						"kind", basename(folder)));
	}
	json_array_foreach(box->devices, index, device) {
		const char *driver = text_of(device, "driver") ?: "";

		if (text_of(device, "problem") && is_first(seen, driver)) {
			metric_sample(1, LABELS("app", driver, "kind", "device"));
			count++;
		}
	}
	metric_begin("problems", "How many problems there are.");
	metric_sample((double)count, NULL);
}

/* These sentences change only with the kernel, so they make no new series. */
static void print_kernel_problems(void)
{
	metric_begin("kernel_problem_info",
		     "What the kernel lacks, and the option that mends it. It is always 1.");
	for (int kind = VYOMA_PROBLEM_NO_MEMORY_LIMIT; kind <= VYOMA_PROBLEM_NO_INOTIFY; kind++) {
		__cleanup(freep) char *text = vyoma_problem_get(kind, VYOMA_BOX);
		__cleanup(freep) char *folder = vyoma_problem_folder(kind);

		if (text)
			metric_sample(1, LABELS("kind", basename(folder), "text", text));
	}
}

/* Prints a sample for each entry of "vyomactl devices" that has @needed, labelled by its @keys. */
static void print_devices_by(const struct box *box, const char *needed, const char *const keys[4])
{
	json_auto_t *seen = json_object();
	json_t *device;
	size_t index;

	json_array_foreach(box->devices, index, device) {
		const char *values[4];
		__cleanup(freep) char *all = NULL;

		for (size_t i = 0; i < ARRAY_SIZE(values); i++)
			values[i] = text_of(device, keys[i]) ?: "";
		all = vyoma_format("%s\n%s\n%s\n%s", values[0], values[1], values[2], values[3]);
		if (text_of(device, needed) && is_first(seen, all))
			metric_sample(json_is_true(json_object_get(device, "present")),
				      LABELS(keys[0], values[0], keys[1], values[1], keys[2],
					     values[2], keys[3], values[3]));
	}
}

static void print_devices(const struct box *box)
{
	metric_begin("usb_device_info", "A USB device that is plugged in. It is always 1.");
	print_devices_by(box, "host", (const char *const[]){ "port", "id", "product", "serial" });
	metric_begin("device_present", "Whether the device of a driver's row is there.");
	print_devices_by(box, "driver", (const char *const[]){ "driver", "kind", "port", "id" });
}

/* From the store, so that it needs no daemon, and has no signature checked at each scrape. */
static void print_packages(void)
{
	__cleanup(vyoma_strings_clear) struct vyoma_strings names = {};

	metric_begin("package_info", "An installed package. It is always 1.");
	vyoma_store_list(STATE, &names);
	for (size_t i = 0; i < names.count; i++) {
		struct vyoma_installed record;
		struct vyoma_name name;

		if (!vyoma_parse_package_name(&name, names.items[i]) &&
		    !vyoma_store_read(STATE, &name, &record))
			metric_sample(1, LABELS("package", name.text, "version", record.current));
	}
}

static void print_link_gauge(const json_t *value, const char *name, const char *help)
{
	metric_begin(name, help);
	metric_sample(json_number_value(value), NULL);
}

static void print_link_counts(json_t *counts, const char *label)
{
	const char *name;
	json_t *count;

	json_object_foreach(counts, name, count)
		metric_sample(json_number_value(count), LABELS(label, name));
}

static void print_link(void)
{
	json_auto_t *link = link_look();

	if (!link)
		return;
	metric_begin("link_up", "Whether the link is connected to its broker.");
	metric_sample(json_is_true(json_object_get(link, "up")), NULL);
	metric_begin("link_problem", "Why the link is down, or degraded. It is always 1.");
	if (text_of(link, "cause"))
		metric_sample(1, LABELS("cause", text_of(link, "cause")));
	if (json_is_integer(json_object_get(link, "waiting"))) {
		print_link_gauge(json_object_get(link, "waiting"), "link_waiting_lines",
				 "Lines that wait in the spool.");
		print_link_gauge(json_object_get(link, "waiting_bytes"), "link_waiting_bytes",
				 "The room that they take.");
		print_link_gauge(json_object_get(link, "oldest_secs"), "link_oldest_age_seconds",
				 "How long the oldest of them has waited, or 0.");
	}
	metric_begin("link_events_total", "What the link has done since it started.");
	print_link_counts(json_object_get(link, "counts"), "event");
	metric_begin("link_drops_total", "Lines that the link has dropped since it started.");
	metric_sample((double)link_dropped(link), NULL);
	metric_begin("link_drops_by_reason_total", "The same, for each reason that has occurred.");
	print_link_counts(json_object_get(link, "dropped"), "reason");
}

int ctl_metrics(const struct request *req)
{
	struct box box = { .apps = { .all = true, .patience_ms = vyoma_ms_until(req->deadline) } };
	bool daemon_up;

	apps_look(&box.apps);
	daemon_up = !box.apps.daemon_error;
	box.units = daemon_up ? ask_units(req->deadline) : NULL;
	box.devices = devices_json(daemon_up, req->deadline);
	box.apps.patience_ms = vyoma_ms_until(req->deadline);
	box.boot_time_ns = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME);

	metric_begin("build_info", "The release of Vyoma. It is always 1.");
	metric_sample(1, LABELS("version", VYOMA_RELEASE));
	metric_begin("daemon_up", "Whether vyomad runs and answers.");
	metric_sample(daemon_up, NULL);
	print_problems(&box);
	print_kernel_problems();
	print_states(&box);
	print_figures(&box);
	print_lines(&box);
	print_drops(&box);
	print_link();
	print_devices(&box);
	print_packages();

	json_decref(box.devices);
	json_decref(box.units);
	apps_clear(&box.apps);
	return 0;
}
