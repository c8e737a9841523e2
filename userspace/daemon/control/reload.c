// SPDX-License-Identifier: MIT
/* Applies the config to the set of units: at boot, and at each reload. */

#include <malloc.h>

#include "daemon/base/config.h"
#include "daemon/base/private.h"
#include "daemon/base/settings.h"
#include "daemon/base/state.h"
#include "daemon/control/audit.h"
#include "daemon/control/keyboard.h"
#include "daemon/control/reload.h"
#include "daemon/site/drivers.h"
#include "daemon/site/packages.h"
#include "daemon/site/units.h"
#include "daemon/unit/launch.h"
#include "daemon/unit/list.h"
#include "daemon/unit/unit.h"
#include "daemon/upgrade/upgrade.h"
#include "lib/base/log_syslog.h"

/* Nothing here is undone: an app that cannot start says why in its log. */
static void apply(struct vyoma_boot *boot, bool at_boot)
{
	struct unit *unit;

	config_use(boot);
	private_publish(boot);
	if (vyoma_syslog_set(boot->syslog))
		warnx("%s", vyoma_error());
	for (size_t i = 0; i < boot->notices.count; i++)
		warnx("%s", boot->notices.items[i]);
	for_each_unit(unit)
		unit->row->stale = true;
	for (size_t i = 0; i < boot->row_count; i++) {
		struct vyoma_row *row = boot->rows[i];
		bool known = unit_find(row->spec.name.text);

		if (row->match.pattern)
			continue;
		unit = site_place(row, row->spec.name.text);
		if (!known && row->kind == VYOMA_ROW_APP)
			site_adopt_or_start(unit, at_boot);
	}
	drivers_set_rows(boot, at_boot);
	packages_set_rows(boot, at_boot);

	for_each_unit(unit) {
		unit->removed |= unit->row->stale;
		if (unit->removed)
			unit_stop(unit);
		else if (launch_check(unit))
			site_adopt_or_start(unit, false);
	}
	site_mark_link();
	state_save();
}

/* Does all that can fail, before any app is touched. At boot, the apps do not stay down for it. */
static int prepare(const struct vyoma_boot *boot, bool at_boot)
{
	uint64_t log_size = vyomad.log_size;
	struct xkb_keymap *keymap;
	int err = keyboard_prepare(&keymap, boot);

	if (err && !at_boot)
		return err;
	vyomad.log_size = boot->log_size;
	err = audit_set(boot->audit) ?: err;
	if (err && !at_boot) {
		vyomad.log_size = log_size;
		keyboard_discard(keymap);
	} else {
		keyboard_set(keymap);
	}
	return err;
}

void reload_at_boot(void)
{
	__cleanup(vyoma_boot_clear) struct vyoma_boot boot = {};
	int err = config_load_at_boot(&boot);

	/* With no config, all apps stop at once, and no log is rotated at a guessed size. */
	if (err && vyomad.only_shut_down) {
		warnx("%s", vyoma_error());
		vyomad.log_size = UINT64_MAX;
		return;
	}
	must(err);
	if (prepare(&boot, true))
		vyoma_strings_add(&boot.problems, vyoma_error());
	upgrades_recall();
	apply(&boot, true);
	/*
	 * A running app with no row is stopped only if no row has an error, since that row may be
	 * its own.
	 */
	if (!boot.problems.count)
		site_stop_strays();
	malloc_trim(0);
}

int reload_config(void)
{
	__cleanup(vyoma_boot_clear) struct vyoma_boot boot = {};
	int err = config_load_again(&boot);

	if (!err && upgrades_busy(NULL))
		err = vyoma_fail(EBUSY, "an upgrade is under way: reload when it has ended");
	err = err ?: packages_check_rows(&boot);
	err = err ?: prepare(&boot, false);
	if (err)
		return vyoma_fail(-err, "nothing was changed: %s", vyoma_error());
	apply(&boot, false);
	site_stop_strays();
	return 0;
}

/* The state folder's disk has come late, with its orders, its packages and the apps' data. */
void reload_for_new_state(void)
{
	struct unit *unit;

	if (reload_config())
		warnx("%s", vyoma_error());
	for_each_unit(unit) {
		if (unit->removed || unit->upgrading)
			continue;
		if (state_order(unit->name) == ORDER_STOPPED)
			unit_stop(unit);
		else if (unit->instance->id && vyoma_spec_lacks_data(&unit->spec))
			unit_restart(unit);
		else if (unit->row->package.len && !unit->wanted &&
			 unit->instance->phase == PHASE_PLANNED)
			site_adopt_or_start(unit, false);
	}
}
