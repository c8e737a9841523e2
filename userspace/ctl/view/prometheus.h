/* SPDX-License-Identifier: MIT */
#ifndef VYOMACTL_VIEW_PROMETHEUS_H
#define VYOMACTL_VIEW_PROMETHEUS_H

#include "lib/base/util.h"

/* Pairs of a label and its value. A label whose value is NULL or empty is left out. */
#define LABELS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* The samples that follow are of "vyoma_@name", which is a counter if it ends in "_total". */
void metric_begin(const char *name, const char *help);

/* @labels can be NULL. */
void metric_sample(double value, const char *const *labels);

#endif
