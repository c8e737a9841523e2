// SPDX-License-Identifier: MIT
//! `probe1.c` as a Preview 2 component, which has sockets too.

use std::ffi::{c_int, c_short};
use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufRead, Read, Write};
use std::net::{TcpListener, TcpStream};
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

fn wait_for_line(ms: usize) -> io::Result<()> {
    let start = Instant::now();
    if unsafe { poll(&mut PollFd { fd: 0, events: 1, revents: 0 }, 1, ms as c_int) } > 0 {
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
