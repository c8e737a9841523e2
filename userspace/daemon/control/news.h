/* SPDX-License-Identifier: MIT */
#ifndef VYOMAD_CONTROL_NEWS_H
#define VYOMAD_CONTROL_NEWS_H

#include <stdbool.h>

void news_read(bool of_runners);

#endif
