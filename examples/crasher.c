// SPDX-License-Identifier: MIT
/* Writes far outside its memory, and so traps. */

#include <stdint.h>

static __attribute__((noinline)) void scribble(uintptr_t address)
{
	*(volatile int *)address = 1;
}

int main(void)
{
	scribble(0x7ffffff0);
	return 0;
}
