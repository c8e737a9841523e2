// SPDX-License-Identifier: MIT
/* Works out what an app is to run, and launches that. */

#include <sys/stat.h>

#include "daemon/base/note.h"
#include "daemon/base/settings.h"
#include "daemon/base/state.h"
#include "daemon/unit/binding.h"
#include "daemon/unit/launch.h"
#include "lib/base/files.h"
#include "lib/base/log.h"
#include "lib/store/resolve.h"
#include "lib/store/store.h"

/* Whether there is anything to run, and anything for it to drive. */
int launch_check(const struct unit *unit)
{
	struct vyoma_installed installed;

	if (unit->row->package.len &&
	    !vyoma_store_read(vyomad.state, &unit->row->package, &installed) &&
	    !installed.current[0])
		return vyoma_fail(ENOPKG, "%s is not installed: run 'vyomactl install FILE'",
				  unit->row->package.text);
	if (unit->row->kind != VYOMA_ROW_APP && !unit->binding)
		return vyoma_fail(
			ENODEV,
			"the device of %s is not there, and it will start once that is: see 'vyomactl devices'",
			unit->name);
	return 0;
}

/* Works out how the app is to run now, and so checks a package's key and grants. A failure changes nothing. */
int launch_resolve(struct unit *unit)
{
	const struct vyoma_row *row = unit->row;
	struct vyoma_installed installed;
	struct vyoma_spec spec = {};
	int err = row->package.len ? vyoma_store_read(vyomad.state, &row->package, &installed) : 0;

	if (!row->package.len)
		vyoma_spec_copy(&spec, &row->spec);
	else if (!err)
		err = vyoma_row_resolve(&spec, row, vyomad.state, vyomad.config,
					unit->version[0] ? unit->version : installed.current, NULL);
	vyoma_spec_clear(err ? &spec : &unit->spec);
	if (!err)
		unit->spec = spec;
	return err;
}

/* The peers of a command can only narrow those of the manifest. */
static void apply_overrides(struct vyoma_spec *spec, const struct vyoma_cmd *overrides)
{
	struct vyoma_strings granted = spec->peers;
	bool listed = spec->flags & VYOMA_APP_PEERS;

	spec->pinned = overrides->core != VYOMA_CMD_ANY_CORE;
	spec->core = spec->pinned ? overrides->core : 0;
	if (!overrides->peer_count)
		return;
	spec->flags |= VYOMA_APP_PEERS;
	spec->peers = (struct vyoma_strings){};
	/* A manifest with no list reaches any app of this box, and none of another. */
	for (unsigned int i = 0; i < overrides->peer_count; i++)
		if ((!listed && !vyoma_name_box(&overrides->peers[i])) ||
		    vyoma_strings_has(&granted, overrides->peers[i].text))
			vyoma_strings_add(&spec->peers, overrides->peers[i].text);
	vyoma_strings_clear(&granted);
}

/* A value of the greeting is one word, whatever the device calls itself. */
static char *as_word(const char *text)
{
	char *word = vyoma_need(malloc(4 * strlen(text) + 1)), *out = word;

	for (*out = '\0'; *text; text++)
		out += sprintf(out, *text > ' ' && *text <= '~' && *text != '\\' ? "%c" : "\\x%02x",
			       (unsigned char)*text);
	return word;
}

static void add_device(struct vyoma_spec *spec, const struct binding *binding)
{
	const struct vyoma_usb_entry *device = &binding->device;
	__cleanup(freep) char *serial = as_word(binding->serial), *port = as_word(device->port);
	__cleanup(freep) char *variable =
		binding->node ? vyoma_format("VYOMA_DEVICE=%s", binding->node) :
				vyoma_format("VYOMA_DEVICE=" VYOMA_PCI_DIR "/%s", device->port);

	spec->link.greeting = vyoma_format("id=%04x:%04x port=%s serial=%s", device->vid,
					   device->pid, port, serial);
	spec->link.node = binding->node ? vyoma_need(strdup(binding->node)) : NULL;
	spec->link.stop_ms = binding->row->stop_ms;
	if (spec->link.mode == VYOMA_MODE_NODE)
		vyoma_spec_add_env(spec, variable);
}

/* Adds to @spec what the daemon and this one instance have to say. */
static void complete(struct vyoma_spec *spec, const struct unit *unit,
		     const struct instance *instance)
{
	__cleanup(freep) char *name = vyoma_format("VYOMA_NAME=%s", unit->name);

	spec->tag = vyoma_spec_tag(spec);
	vyoma_name_parse(&spec->name, unit->name, strlen(unit->name));
	vyoma_spec_add_env(spec, name);
	spec->flags |= VYOMA_APP_MANAGED | (unit->upgrading ? VYOMA_APP_HOLD : 0);
	if (instance->inherits) {
		spec->flags |= VYOMA_APP_HEIR;
		vyoma_spec_add_env(spec, "VYOMA_HANDOVER=1");
	}
	spec->uid = state_uid(unit->name);
	spec->log = vyoma_name_path(vyomad.logs, unit->name, VYOMA_LOG_SUFFIX);
	spec->log_size = vyomad.log_size;
	spec->packaged = unit->row->package.len;
	spec->writes_blocked = problem_blocks_writes(unit->name);
	if (vyoma_spec_lacks_data(spec))
		spec->data = data_path_for(unit->name, spec);
	if (unit->binding)
		add_device(spec, unit->binding);
	if (instance->overrides)
		apply_overrides(spec, instance->overrides);
}

/* Another device can have taken the node since we looked, and must not get this driver. */
static int check_node(const struct binding *binding)
{
	struct stat st;

	if (binding && binding->node &&
	    (stat(binding->node, &st) || st.st_ino != binding->node_inode))
		return vyoma_fail(ENODEV, "the device at %s has gone", binding->node);
	return 0;
}

/* The folder is in memory, so making it cannot hold us up. */
static int prepare_link(const struct unit *unit, uid_t user)
{
	if (!vyoma_row_is_link(unit->row))
		return 0;
	return vyoma_link_check_program(unit->row) ?: vyoma_data_make(VYOMA_LINK_RUN_DIR, user);
}

/* The runner gets all of @wanted from us, and reads no config itself. */
int launch(const struct unit *unit, struct instance *instance, const struct vyoma_spec *wanted)
{
	__cleanup(vyoma_spec_clear) struct vyoma_spec spec;

	vyoma_spec_copy(&spec, wanted);
	complete(&spec, unit, instance);
	return check_node(unit->binding)	    ?:
		       prepare_link(unit, spec.uid) ?:
						      runner_start(instance->runner, &spec);
}
