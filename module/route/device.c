// SPDX-License-Identifier: GPL-2.0
/*
 * The end of a driver on which its runner stands for the device. What the driver
 * sends to "@device" is read there. What is written there must be marked as the
 * device's, so that no slip of the runner lets a device's bytes pass for more.
 *
 * The end outlives its driver, and is attached to the next one.
 */

#include "inbox/inbox.h"
#include "record/drop.h"
#include "route/device.h"

static int greet(struct vyoma_app *driver, const char *text, size_t len)
{
	struct vyoma_line line = {
		.kind = VYOMA_KIND_SYSTEM, .gfp = GFP_KERNEL_ACCOUNT, .text = text, .len = len
	};

	return vyoma_inbox_post(driver, &line);
}

/* Further lines would keep its inbox from running dry, and no successor is coming for them. */
static bool stops_for_good(const struct vyoma_app *driver)
{
	return vyoma_inbox_stopping(&driver->inbox) && !READ_ONCE(driver->holds) &&
	       !READ_ONCE(driver->inbox.closed);
}

static int give(struct vyoma_endpoint *end, struct vyoma_app *driver,
		const struct vyoma_message *message)
{
	struct vyoma_line line = {
		.sender = end->app,
		.kind = VYOMA_KIND_DEVICE,
		.gfp = GFP_KERNEL_ACCOUNT,
		.text = message->text,
		.len = message->len,
	};

	if (stops_for_good(driver)) {
		vyoma_drop(end->app, driver, VYOMA_DROP_NOT_RUNNING, 1);
		return 0;
	}
	if (!message->flaw && (VYOMA_STARTS(line.text, line.len, VYOMA_LINE_DATA) ||
			       VYOMA_STARTS(line.text, line.len, VYOMA_LINE_PARTIAL)))
		return vyoma_inbox_post(driver, &line);
	if (message->flaw || !VYOMA_STARTS(line.text, line.len, VYOMA_LINE_ATTACHED)) {
		vyoma_drop(end->app, driver, message->flaw ?: VYOMA_DROP_FORGED, 1);
		return 0;
	}
	if (!end->greeting)
		/* Pairs with the acquire in vyoma_device_attach(). */
		smp_store_release(&end->greeting, kmemdup_nul(line.text, line.len, line.gfp));
	return end->greeting ? greet(driver, line.text, line.len) : -ENOMEM;
}

/* Gives the driver a line that was written on @end. */
int vyoma_device_speaks(struct vyoma_endpoint *end, const struct vyoma_message *message)
{
	int err;

	do {
		struct vyoma_app *driver = vyoma_app_follow(&end->app->driver);

		err = give(end, driver, message);
		vyoma_app_put(driver);
	} while (err == -ESTALE);
	return err;
}

/* The device did not take a line that was read on @end. */
void vyoma_device_refuses(struct vyoma_endpoint *end)
{
	struct vyoma_app *driver = vyoma_app_follow(&end->app->driver);

	vyoma_drop(driver, end->app, VYOMA_DROP_REFUSED, 1);
	vyoma_app_put(driver);
}

/* Makes @app, which has yet to register, the next driver. The device's lines follow once it has. */
int vyoma_device_attach(struct vyoma_endpoint *end, struct vyoma_app *app)
{
	/* Pairs with the release in give(). */
	const char *greeting = smp_load_acquire(&end->greeting);
	int err = greeting ? greet(app, greeting, strlen(greeting)) : 0;

	if (!err)
		app->device = vyoma_app_get(end->app);
	return err;
}
