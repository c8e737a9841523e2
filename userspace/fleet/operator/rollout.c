// SPDX-License-Identifier: MIT
/*
 * fleet upgrade: a package goes to the boxes in waves. No command is signed for a box before its
 * turn, so a version that is stopped cannot reach the rest. The operator keeps no state: all that
 * a second run needs is in the boxes' statuses, and on the broker.
 */

#include "ctl/view/request.h"
#include "fleet/operator/depot.h"
#include "fleet/operator/rollout.h"
#include "fleet/operator/session.h"
#include "fleet/operator/target.h"

#define SURVEY_MS 30000
#define LOOK_EVERY_MS 1000
#define PING_EVERY_MS 20000
#define RECONNECTS_MAX 20

static struct command command = { .kind = COMMAND_UPGRADE };
static const struct vyoma_package_id *const package = &command.upgrade.package;
static struct target *targets; /* one for each of the boxes */
static unsigned int followed_in; /* the session's number */
static size_t passed; /* in this run */
static bool is_watching; /* for failures */

static struct {
	const struct target *at; /* the box that has stopped the roll-out; or NULL */
	bool timed_out;
} stop;

static struct {
	struct target **members;
	size_t count;
} wave;

static void stop_at(struct target *target, const char *what, const char *detail)
{
	printf("%s: %s%s\n", target->box->name, what, detail);
	target->is_active = false;
	stop.at = stop.at ?: target;
}

/* Any box's failure counts, also outside the wave: it may have had a command from an earlier run. */
static void watch(struct box *box)
{
	struct target *target = &targets[box - boxes];
	struct upgrade_record record;

	if (!is_watching || !target_has_failed(target, &record))
		return;
	memcpy(target->forgiven, record.command, VYOMA_FLEET_ID_SIZE);
	stop_at(target, "failed: ", record.detail);
}

/* Runs @step until the broker has all that it publishes, through lost connections. */
static void deliver(int (*step)(void))
{
	int err = -ENOTCONN;

	for (int tries = 0; err == -ENOTCONN && tries < RECONNECTS_MAX; tries++) {
		unsigned int session;

		must(session_resume());
		session = session_number();
		err = 0;
		if (followed_in != session) {
			depot_follow();
			err = boxes_follow();
			followed_in = err ? 0 : session;
		}
		err = err ?: step() ?: session_flush();
		if (!err && session != session_number())
			err = vyoma_fail(ENOTCONN, "the connection to the broker keeps breaking");
	}
	must(err);
}

static int post(struct target *target)
{
	unsigned int session = session_number();
	int err = 0;

	if (!target->text || target->posted_in == session || target_standing(target) != NEEDS_IT)
		return 0;
	if (!target_is_installing(target)) {
		err = depot_send_file();
		if (!err && !stop.at)
			err = depot_post(target->box->name, target->text);
	}
	target->posted_in = err ? 0 : session;
	/* The time that the broker was away, or that the file took, is not the box's. */
	target->progress_ms = vyoma_now_ms();
	return err;
}

static int post_wave(void)
{
	int err = 0;

	for (size_t i = 0; !err && !stop.at && i < wave.count; i++)
		if (wave.members[i]->is_active)
			err = post(wave.members[i]);
	return err;
}

/* Our own commands go at once. After a reconnection, the broker may be slow to list the others. */
static int withdraw(void)
{
	int err = 0;

	for (size_t i = 0; !err && i < box_count; i++)
		if (targets[i].text)
			err = depot_withdraw(boxes[i].name);
	return err ?: boxes_await_retained() ?: depot_withdraw_file();
}

static void advance(struct target *target)
{
	const char *name = target->box->name;
	enum progress progress = target_advance(target);

	target->is_active = progress == UNDER_WAY;
	if (progress == FINISHED && target_standing(target) == HAS_IT) {
		printf("%s: upgraded\n", name);
		passed++;
	} else if (progress == GONE_OFFLINE) {
		printf("%s: has gone offline\n", name);
	} else if (progress == STUCK || progress == TIMED_OUT) {
		stop.timed_out |= !stop.at && progress == TIMED_OUT;
		stop_at(target, vyoma_error(), "");
	}
}

/* Returns whether any is still active. After a stop, only those that are installing matter. */
static bool advance_wave(bool ping)
{
	bool active = false;

	for (size_t i = 0; i < wave.count; i++) {
		struct target *target = wave.members[i];

		if (stop.at && target_standing(target) == NEEDS_IT && !target_is_installing(target))
			target->is_active = false;
		if (target->is_active)
			advance(target);
		/* A status can be lost, and only a ping brings it again. */
		if (target->is_active && ping)
			box_ping(target->box);
		active |= target->is_active;
	}
	return active;
}

static void run_wave(void)
{
	int64_t ping = vyoma_deadline(PING_EVERY_MS);
	bool withdrawn = false;

	while (advance_wave(!vyoma_ms_until(ping))) {
		unsigned int wakes = session_wakes();

		if (!vyoma_ms_until(ping))
			ping = vyoma_deadline(PING_EVERY_MS);
		if (stop.at && !withdrawn) {
			withdrawn = true;
			deliver(withdraw);
		}
		deliver(post_wave);
		if (wakes == session_wakes())
			session_wait(vyoma_deadline(LOOK_EVERY_MS));
	}
}

static bool is_wanted(const struct target *target)
{
	return target->is_chosen && target_standing(target) == NEEDS_IT;
}

static void add_to_wave(size_t size, bool only_known_cases)
{
	for (size_t i = 0; i < box_count && wave.count < size; i++) {
		struct target *target = &targets[i];
		bool installing = target_is_installing(target);

		if (!is_wanted(target) || target->had_turn ||
		    (target->box->presence != BOX_ONLINE && !installing) ||
		    (only_known_cases && !installing && !*target->forgiven))
			continue;
		target_begin(target);
		wave.members[wave.count++] = target;
	}
}

/*
 * A wave has one box more than have passed so far. Those come first that are installing already, or
 * on which it has failed before. Returns whether it has any.
 */
static bool choose_wave(size_t largest)
{
	static unsigned int number;
	size_t size = passed < largest ? passed + 1 : largest;

	wave.count = 0;
	add_to_wave(size, true);
	add_to_wave(size, false);
	for (size_t i = 0; i < wave.count; i++) {
		if (!i)
			printf("wave %u:", ++number);
		printf(" %s%s", wave.members[i]->box->name, i + 1 == wave.count ? "\n" : "");
	}
	return wave.count;
}

static size_t count_standing(enum standing standing, bool chosen_only)
{
	size_t count = 0;

	for (size_t i = 0; i < box_count; i++)
		count += (targets[i].is_chosen || !chosen_only) &&
			 target_standing(&targets[i]) == standing;
	return count;
}

/* Until the version has passed somewhere, one command at most may wait for an offline box. */
static void sign_for_offline(void)
{
	bool is_proven = count_standing(HAS_IT, false), has_canary = false;

	for (size_t i = 0; i < box_count; i++)
		has_canary |= is_wanted(&targets[i]) && targets[i].text;
	for (size_t i = 0; i < box_count; i++) {
		if (!is_wanted(&targets[i]) || targets[i].text || (has_canary && !is_proven))
			continue;
		target_sign(&targets[i]);
		has_canary = true;
	}
}

/* What an earlier roll-out has left for the chosen boxes is superseded, even if they get nothing. */
static int leave_commands(void)
{
	int err = 0;

	for (size_t i = 0; !err && !stop.at && i < box_count; i++) {
		if (is_wanted(&targets[i]) && targets[i].text)
			err = post(&targets[i]);
		else if (targets[i].is_chosen)
			err = depot_withdraw(boxes[i].name);
	}
	return err;
}

static int tidy(void)
{
	return boxes_await_retained() ?: depot_tidy(stop.timed_out);
}

static void print_left_out(const struct target *target)
{
	const char *name = target->box->name;
	enum standing standing = target_standing(target);

	if (standing == LACKS_PACKAGE)
		printf("%s: left out, since %s is not installed\n", name, package->name.text);
	else if (standing == HAS_NEWER)
		printf("%s: left out, since it has a newer version: see --allow-downgrade\n", name);
	else if (standing == NEEDS_IT && !stop.at && target->text)
		printf("%s: not online, and will catch up\n", name);
	else if (standing == NEEDS_IT && !stop.at)
		printf("%s: not online; run the command again once one box has passed\n", name);
}

static int report(void)
{
	size_t have = count_standing(HAS_IT, true), need = count_standing(NEEDS_IT, true);
	struct upgrade_record record;

	for (size_t i = 0; i < box_count; i++)
		if (targets[i].is_chosen)
			print_left_out(&targets[i]);
	printf("%zu of %zu boxes have %s %s\n", have, have + need, package->name.text,
	       package->version);
	if (stop.at) {
		bool failed = status_record(&stop.at->box->status, package->name.text, &record) &&
			      !strcmp(record.command, stop.at->forgiven);

		warnx("stopped at %s, and no other box will get this version%s", stop.at->box->name,
		      failed ? ": mend it, or say --retry" : " until you run the command again");
		return EXIT_FAILURE;
	}
	if (!have && !need)
		errx(EXIT_FAILURE, "no box can take it: see 'vyomactl fleet status'");
	return need ? EXIT_OFFLINE : 0;
}

static void choose(const struct vyoma_strings *names, bool chosen, const char *path)
{
	for (size_t i = 0; i < names->count; i++) {
		struct box *box = box_find(names->items[i], strlen(names->items[i]));

		if (!box)
			errx(EXIT_USAGE, "%s is not among the boxes of %s: add it there",
			     names->items[i], path);
		targets[box - boxes].is_chosen = chosen;
	}
}

static void make_targets(const struct settings *settings, const struct options *options)
{
	boxes_init(&settings->boxes, watch);
	targets = vyoma_need(calloc(box_count, sizeof(*targets)));
	wave.members = vyoma_need(calloc(box_count, sizeof(struct target *)));
	for (size_t i = 0; i < box_count; i++)
		targets[i] = (struct target){ .box = &boxes[i], .is_chosen = !options->only.count };
	choose(&options->only, true, settings->path);
	choose(&options->except, false, settings->path);
}

static void survey(const struct options *options)
{
	int64_t patience = options->timeout_ms < SURVEY_MS ? options->timeout_ms : SURVEY_MS;
	struct upgrade_record record;

	followed_in = session_number();
	depot_follow();
	must(boxes_survey(vyoma_now_ms() + patience) ?: boxes_await_retained());
	if (!options->retry)
		depot_join_rollout(command.upgrade.rollout);
	is_watching = true;
	for (size_t i = 0; i < box_count; i++) {
		if (options->retry && target_has_failed(&targets[i], &record))
			memcpy(targets[i].forgiven, record.command, VYOMA_FLEET_ID_SIZE);
		if (*boxes[i].transfer.problem)
			depot_distrust_file();
		watch(&boxes[i]);
	}
}

int fleet_upgrade(const struct settings *settings, const struct options *options)
{
	static struct vyoma_secret_key key;

	/* Each line is news, also in a pipe. */
	setlinebuf(stdout);
	make_targets(settings, options);
	must(depot_open(&command, options->args[0]) ?: settings_open_key(settings, &key));
	command.upgrade.allow_downgrade = options->allow_downgrade;
	id_random(command.upgrade.rollout);
	targets_init(&command, &key, options->timeout_ms);
	must(session_start(&settings->link, options->timeout_ms));
	survey(options);
	while (!stop.at && choose_wave(options->wave ?: settings->wave))
		run_wave();
	if (!stop.at) {
		sign_for_offline();
		deliver(leave_commands);
	}
	if (stop.at)
		deliver(withdraw);
	is_watching = false;
	deliver(tidy);
	sodium_memzero(&key, sizeof(key));
	return report();
}
