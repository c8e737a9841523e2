# SPDX-License-Identifier: MIT
# Included by the Makefile at the top.

PROGRAMS += vyoma-link
vyoma-link.sources := $(call sources,userspace/link)
vyoma-link.libraries := libmosquitto openssl sqlite3 zlib

# All that a program needs to talk to the broker.
LINK_BROKER_SOURCES := $(wildcard userspace/link/base/*.c userspace/link/broker/*.c)
