// SPDX-License-Identifier: MIT
//! `talker.c` as a Preview 2 component, on the standard library's stdin and stdout.

use std::io::{self, BufRead, Read, StdinLock, StdoutLock, Write};
use std::time::Instant;

const LINE: usize = 66;
const WARM_UP: u32 = 200;

struct Talker {
    input: StdinLock<'static>,
    output: StdoutLock<'static>,
    out: Vec<u8>,
}

fn stamp(n: u32) -> [u8; 4] {
    [0, 6, 12, 18].map(|shift| 0x40 | (n >> shift & 0x3f) as u8)
}

impl Talker {
    fn send(&mut self, n: u32) -> io::Result<()> {
        let text = self.out.len() - LINE;
        self.out[text..text + 4].copy_from_slice(&stamp(n));
        self.output.write_all(&self.out)
    }

    fn receive(&mut self, n: u32) -> io::Result<()> {
        let mut line = [0; LINE];
        self.input.fill_buf()?;
        self.input.read_exact(&mut line)?;
        if line[..4] != stamp(n) || line[LINE - 1] != b'\n' {
            return Err(io::Error::other("a line is wrong or out of order"));
        }
        Ok(())
    }
}

fn main() -> io::Result<()> {
    let args: Vec<String> = std::env::args().collect();
    let [client, server, sink] = ["client", "server", "sink"].map(|role| args[1] == role);
    let count: u32 = args[2].parse().map_err(io::Error::other)?;
    let out = format!("{}{}\n", args[3], "x".repeat(LINE - 1)).into_bytes();
    let mut talker = Talker { input: io::stdin().lock(), output: io::stdout().lock(), out };

    let mut start = Instant::now();
    for n in 0..WARM_UP {
        start = Instant::now();
        if server || sink {
            talker.receive(n)?;
        }
        talker.send(n)?;
        if !server && !sink {
            talker.receive(n)?;
        }
    }
    if client {
        start = Instant::now();
    }
    for n in 0..count {
        if server || sink {
            talker.receive(n)?;
        }
        if !sink {
            talker.send(n)?;
        }
        if client {
            talker.receive(n)?;
        }
    }
    if client || sink {
        eprintln!("{}", start.elapsed().as_nanos());
    }
    Ok(())
}
