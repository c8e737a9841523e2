# SPDX-License-Identifier: GPL-2.0
obj-m := vyoma.o

# The layers, from the bottom up.
vyoma-y := $(addprefix module/core/, tree.o app.o chunk.o)
vyoma-y += $(addprefix module/record/, netlink.o events.o drop.o journal.o sysfs.o supervisor.o usb.o)
vyoma-y += $(addprefix module/inbox/, wakeup.o tick.o audience.o call.o inbox.o view.o timer.o \
	close.o take.o stall.o transfer.o log.o)
vyoma-y += $(addprefix module/topics/, subscriptions.o kept.o publish.o replay.o)
vyoma-y += $(addprefix module/names/, table.o gather.o kill.o focus.o watch.o watchdog.o handover.o status.o \
	lifecycle.o death.o)
vyoma-y += $(addprefix module/route/, command.o builtin.o fanout.o call.o device.o remote.o link.o \
	route.o defer.o)
vyoma-y += $(addprefix module/file/, pace.o spin.o write.o read.o endpoint.o socket.o topics.o control.o \
	link.o terminal.o ioctl.o fops.o)
vyoma-y += module/main.o

ccflags-y := -I$(src)/module -I$(src)/include/uapi -include $(src)/module/compat.h \
	-D'pr_fmt(fmt)=KBUILD_MODNAME ": " fmt'
