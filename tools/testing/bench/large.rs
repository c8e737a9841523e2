// SPDX-License-Identifier: MIT
//! The same as riser.c, as a component of over 10 MiB.

use std::hint::black_box;
use std::io::{self, Write};

static BALLAST: [u8; 10 << 20] = [1; 10 << 20];

fn main() -> io::Result<()> {
    assert_eq!(black_box(&BALLAST)[BALLAST.len() / 2], 1);
    io::stdout().write_all(b"@bench: up\n")?;
    io::stderr().write_all(b"\n")?;
    io::copy(&mut io::stdin(), &mut io::sink()).map(drop)
}
