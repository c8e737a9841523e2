// SPDX-License-Identifier: MIT
//! `probe1.c` as a Preview 2 component, which has sockets too.

use std::ffi::{c_int, c_short};
use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufRead, Read, Write};
use std::net::{TcpListener, TcpStream, UdpSocket};
use std::os::fd::AsRawFd;
use std::time::{Duration, Instant, SystemTime};

#[repr(C)]
struct PollFd {
    fd: c_int,
    events: c_short,
    revents: c_short,
}

unsafe extern "C" {
    fn poll(fds: *mut PollFd, count: usize, timeout_ms: c_int) -> c_int;
}

fn number(text: &str) -> usize {
    text.parse().expect("a number")
}

fn read_line() -> io::Result<String> {
    let mut line = String::new();
    io::stdin().read_line(&mut line)?;
    Ok(line)
}

fn is_readable(fd: c_int, ms: usize) -> bool {
    unsafe { poll(&mut PollFd { fd, events: 1, revents: 0 }, 1, ms as c_int) > 0 }
}

/// Sends bytes one way and reads them in pieces, with a poll before each piece and after the last.
fn drain(mut from: &TcpStream, mut to: &TcpStream) -> io::Result<()> {
    let sent: Vec<u8> = (0..40_000).map(|i| (i % 251) as u8).collect();
    let (mut got, mut piece) = (Vec::new(), [0; 3000]);
    from.write_all(&sent)?;
    while got.len() < sent.len() {
        assert!(is_readable(to.as_raw_fd(), 60_000));
        let len = to.read(&mut piece)?;
        got.extend_from_slice(&piece[..len]);
    }
    assert!(got == sent);
    println!("{}", if is_readable(to.as_raw_fd(), 20) { "readable" } else { "drained" });
    Ok(())
}

/// Makes a pair of sockets as Python's `socketpair()` does under WASI, and uses it.
fn use_pair(address: &str) -> io::Result<()> {
    let listener = TcpListener::bind(address)?;
    let client = TcpStream::connect(listener.local_addr()?)?;
    let mut server = listener.accept()?.0;
    drain(&client, &server)?;
    drain(&server, &client)?;
    drop(client);
    assert!(is_readable(server.as_raw_fd(), 60_000) && server.read(&mut [0])? == 0);
    Ok(())
}

/// Takes each step, such as "connect=HOST:PORT", and goes on if it fails.
fn try_steps(steps: &[&str]) {
    for step in steps {
        let result = match step.split_once('=').expect("a step") {
            ("connect", address) => TcpStream::connect(address).map(drop),
            ("listen", address) => TcpListener::bind(address).map(drop),
            ("udp", address) => UdpSocket::bind(address).map(drop),
            ("read", path) => fs::read(path).map(drop),
            (_, path) => fs::write(path, ""),
        };
        println!("{}", if result.is_ok() { "ok" } else { "failed" });
    }
}

/// Never touches stdin. It serves one client at each address.
fn serve(addresses: &[&str]) -> io::Result<()> {
    let listeners: io::Result<Vec<_>> = addresses.iter().map(TcpListener::bind).collect();
    for listener in listeners? {
        writeln!(listener.accept()?.0, "served {}", listener.local_addr()?.port())?;
    }
    Ok(())
}

fn wait_for_line(ms: usize) -> io::Result<()> {
    let start = Instant::now();
    if is_readable(0, ms) {
        let line = read_line()?;
        print!("got {}", if line.is_empty() { "the end\n" } else { &line });
    } else {
        println!("{}", if start.elapsed().as_millis() >= ms as u128 { "timeout" } else { "early" });
    }
    Ok(())
}

fn use_card() -> io::Result<()> {
    fs::create_dir("/card/sub")?;
    fs::write("/card/sub/a", "")?;
    fs::rename("/card/sub/a", "/card/b")?;
    fs::hard_link("/card/b", "/card/kept")?;
    fs::read_dir("/card")?.next().ok_or(io::ErrorKind::NotFound)??;
    fs::metadata("/card/b")?;
    fs::remove_file("/card/b")?;
    fs::remove_dir("/card/sub")
}

fn main() -> io::Result<()> {
    let args: Vec<String> = std::env::args().collect();
    let args: Vec<&str> = args.iter().map(String::as_str).collect();
    match args[1..] {
        ["args", ref words @ ..] => words.iter().for_each(|word| println!("[{word}]")),
        ["env"] => std::env::vars().for_each(|(key, value)| println!("[{key}={value}]")),
        ["prefix", prefix] => {
            for line in io::stdin().lock().lines() {
                println!("{prefix}{}", line?);
            }
        }
        ["print", out, ref error @ ..] => {
            print!("{out}");
            eprint!("{}", error.concat());
            io::stdout().flush()?;
        }
        ["long", head, len, next] => println!("{head}{}\n{next}", "0".repeat(number(len))),
        ["client", id, count] => {
            for i in 0..number(count) {
                println!("@server: {id} {i}");
                assert_eq!(read_line()?, format!("{id} {i}\n"));
            }
        }
        ["copy", from, to] => fs::write(to, fs::read(from)?)?,
        ["card"] => {
            for _ in io::stdin().lock().lines() {
                match use_card() {
                    Ok(()) => println!("@reply: ok"),
                    Err(error) => println!("@reply: {error}"),
                }
            }
        }
        ["random"] => {
            for _ in io::stdin().lock().lines() {
                println!("@reply: {:x}", RandomState::new().hash_one(0));
            }
        }
        ["poll", ms] => wait_for_line(number(ms))?,
        ["allocate", mib] => {
            let mut block = Vec::<u8>::new();
            block.try_reserve(number(mib) << 20)?;
            std::hint::black_box(block);
        }
        ["sleep", ms] => std::thread::sleep(Duration::from_millis(number(ms) as u64)),
        ["time"] => println!("{}", SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()),
        ["exit", status] => std::process::exit(number(status) as i32),
        ["connect", address] => {
            let mut text = String::new();
            TcpStream::connect(address)?.read_to_string(&mut text)?;
            print!("{text}");
        }
        ["listen", address] => {
            let listener = TcpListener::bind(address)?;
            println!("@supervisor: ready");
            listener.accept()?.0.write_all(b"served\n")?;
        }
        ["pair", address] => use_pair(address)?,
        ["try", ref steps @ ..] => try_steps(steps),
        ["serve", ref addresses @ ..] => serve(addresses)?,
        ["serve-udp", address] => drop(UdpSocket::bind(address)?.recv_from(&mut [0])?),
        ["check", address] => {
            let listener = TcpListener::bind(address)?;
            listener.set_nonblocking(true)?;
            for _ in io::stdin().lock().lines() {
                println!(
                    "@reply: {}",
                    if listener.accept().is_ok() { "a client" } else { "nobody" }
                );
            }
        }
        ["wild", address] => {
            let address = usize::from_str_radix(address, 16).expect("an address");
            unsafe { (address as *mut u8).write_volatile(1) }
        }
        _ => core::arch::wasm32::unreachable(),
    }
    Ok(())
}
