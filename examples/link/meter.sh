#!/bin/sh
# SPDX-License-Identifier: MIT
# Publishes 1, 2, 3 and so on, one a second. It knows nothing of the link.
count=0
echo '@supervisor: every 1000 tick'
while read -r _; do
	count=$((count + 1))
	echo "@/meter/count: $count"
done
