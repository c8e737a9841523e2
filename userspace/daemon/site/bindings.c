// SPDX-License-Identifier: MIT
/* Which device gets which row, worked out afresh from what is there. */

#include <strings.h>
#include <sys/stat.h>

#include "daemon/base/settings.h"
#include "daemon/site/bindings.h"

#define PCI_SERIAL 0x07

struct driver_set drivers;

struct plan {
	struct binding *list, **tail;
	struct vyoma_devices usb;
};

void bindings_free(struct binding *list)
{
	for (struct binding *next; list; list = next) {
		next = list->next;
		vyoma_row_put(list->row);
		free(list->serial);
		free(list->node);
		free(list->identity);
		free(list->problem);
		free(list);
	}
}

static bool is_claimed(const struct plan *plan, const struct binding *binding)
{
	for (const struct binding *other = plan->list; other; other = other->next)
		if (binding->node && other->node ?
			    !strcmp(other->node, binding->node) :
			    !strcmp(other->device.port, binding->device.port) &&
				    other->row->match.interface == binding->row->match.interface &&
				    other->row->match.node == binding->row->match.node)
			return true;
	return false;
}

static void name_driver(struct binding *binding)
{
	const char *pattern = binding->row->match.pattern;

	binding->name = binding->row->spec.name;
	if (!pattern)
		return;
	if (strcasestr(pattern, "{serial}") && !binding->serial[0])
		vyoma_set_error("it has no serial number");
	else if (!vyoma_driver_name(&binding->name, pattern, binding->device.port, binding->serial))
		return;
	binding->name = binding->row->spec.name;
	binding->refused = true;
	binding->problem = vyoma_format("the device at %s cannot be named (%s): name it by {port}",
					binding->device.port, vyoma_error());
}

/* Takes over @serial and @node. With @needs_node and no node, the driver has to wait. */
static void add(struct plan *plan, struct vyoma_row *row, const struct vyoma_usb_entry *device,
		char *serial, char *node, bool needs_node)
{
	struct binding *binding = vyoma_need(malloc(sizeof(*binding)));
	struct stat st = {};

	*binding =
		(struct binding){ .row = vyoma_row_get(row),
				  .device = *device,
				  .serial = serial ?: vyoma_need(strdup("")),
				  .node = node && !stat(node, &st) ? realpath(node, NULL) : NULL };
	free(node);
	if (is_claimed(plan, binding)) {
		bindings_free(binding);
		return;
	}
	binding->node_inode = st.st_ino;
	binding->identity = vyoma_format("%u %s %llx %llx", device->plug, device->port,
					 (unsigned long long)st.st_rdev,
					 (unsigned long long)st.st_ino);
	name_driver(binding);
	if (needs_node && !binding->node && !binding->problem)
		binding->problem = vyoma_format(
			"the device at %s has no node yet: load its kernel driver, such as ftdi_sio, cdc_acm or usbhid",
			device->port);
	*plan->tail = binding;
	plan->tail = &binding->next;
}

static bool is_at_port(const struct vyoma_usb_entry *device, const struct vyoma_match *match)
{
	return !match->port || !strcasecmp(match->port, device->port);
}

static void add_usb(struct plan *plan, struct vyoma_row *row, const struct vyoma_usb_entry *device)
{
	const struct vyoma_match *match = &row->match;
	__cleanup(freep) char *config = NULL;
	char *serial;

	if (device->vid != match->vid || device->pid != match->pid || !is_at_port(device, match))
		return;
	/*
	 * A pulled device hangs up on its driver before its node goes. This read takes the
	 * lock that is held over both, so a driver that died of it is not started again.
	 */
	config = vyoma_usb_attribute(device->port, "bConfigurationValue");
	serial = vyoma_usb_attribute(device->port, "serial");
	if (config && (!match->serial || !strcasecmp(match->serial, serial ?: "")))
		add(plan, row, device, serial, vyoma_device_node(device, match), true);
	else
		free(serial);
}

static void add_hardware(struct plan *plan, struct vyoma_row *row)
{
	__cleanup(vyoma_devices_clear) struct vyoma_devices pci = {};
	const struct vyoma_match *match = &row->match;
	struct vyoma_usb_entry fixed = {};

	if (!match->device) {
		vyoma_devices_pci(&pci, match->pci_class);
	} else if (!access(match->device, F_OK)) {
		snprintf(fixed.port, VYOMA_NAME_MAX + 1, "%s", match->device);
		add(plan, row, &fixed, NULL, vyoma_need(strdup(match->device)), true);
	}
	/* Only a serial port is sure to get a node, so only that is worth waiting for. */
	for (size_t i = 0; i < pci.count; i++)
		if (is_at_port(&pci.items[i], match))
			add(plan, row, &pci.items[i], NULL, vyoma_device_node(&pci.items[i], match),
			    match->pci_class >> 16 == PCI_SERIAL);
}

/* A row that says more about its device has the first pick; among equals, the earlier. */
static int precision(const struct vyoma_match *match)
{
	return match->device ? 3 : !!match->serial + !!match->port;
}

struct binding *bindings_plan(struct vyoma_row *const *rows, size_t count)
{
	struct plan plan = { .tail = &plan.list };

	/* It fails only for want of memory, and the next daemon finds the drivers still running. */
	if (count)
		must(vyoma_devices_usb(&plan.usb));
	for (int wanted = 3; wanted >= 0; wanted--) {
		for (size_t i = 0; i < count; i++) {
			if (precision(&rows[i]->match) != wanted)
				continue;
			if (rows[i]->kind == VYOMA_ROW_HARDWARE)
				add_hardware(&plan, rows[i]);
			for (size_t j = 0; rows[i]->kind == VYOMA_ROW_USB && j < plan.usb.count;
			     j++)
				add_usb(&plan, rows[i], &plan.usb.items[j]);
		}
	}
	vyoma_devices_clear(&plan.usb);
	return plan.list;
}
