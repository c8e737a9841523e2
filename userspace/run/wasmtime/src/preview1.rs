// SPDX-License-Identifier: MIT
//! Preview 1: Wasmtime's, with a short cut from the app's memory to its stdio.

use std::pin::pin;

use wasmtime::{AsContextMut, Caller, Extern, Linker, Memory, Result, bail, format_err};
use wasmtime_wasi::I32Exit;
use wasmtime_wasi::p1::WasiP1Ctx;
use wasmtime_wasi::p1::types::{Errno, Fdflags};
use wasmtime_wasi::p1::wasi_snapshot_preview1::{self as stock, WasiSnapshotPreview1};
use wiggle::{GuestMemory, GuestPtr};

use crate::go::{self, Language};
use crate::{Host, ffi, poll};

pub const MODULE: &str = "wasi_snapshot_preview1";

/// Pieces of one write are joined up to this size, to cost one system call.
const GATHER_MAX: usize = 4096;

/// Where `fs_flags` lies in an `fdstat`.
const FDSTAT_FLAGS: u32 = 2;

const NONBLOCK: u16 = Fdflags::NONBLOCK.bits();

#[derive(Default)]
pub struct Shortcut {
    pub memory: Option<Memory>,
    /// A bit for each of descriptors 0 to 2 that no longer is what it was.
    moved: u8,
    /// The `fdflags` of those three. Only stdin's have an effect: a write waits as it must.
    flags: [u16; 3],
    pub language: Language,
    go_reader: go::Reader,
    gathered: Vec<u8>,
}

impl Shortcut {
    fn is_stdio(&self, fd: i32) -> bool {
        (0..=2).contains(&fd) && self.moved & 1 << fd == 0
    }

    #[inline]
    fn read_stdin(&mut self, buf: &mut [u8]) -> std::io::Result<usize> {
        if self.flags[0] & NONBLOCK == 0 {
            return ffi::read(buf, true);
        }
        match self.language {
            Language::Other => ffi::read(buf, false),
            Language::Go => self.go_reader.read(|| ffi::read(buf, false)),
            Language::GoThatNeverPolls => ffi::read(buf, true),
        }
    }

    fn forget(&mut self, fd: i32) {
        if (0..=2).contains(&fd) {
            self.moved |= 1 << fd;
        }
    }
}

fn word(memory: &[u8], at: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*memory.get(at..)?.first_chunk()?) as usize)
}

/// The buffers of an iovec array that are not empty; `None` for one out of bounds.
fn buffers(memory: &[u8], iovs: i32, count: i32) -> impl Iterator<Item = Option<(usize, usize)>> {
    (0..count as u32 as usize)
        .map(move |i| {
            let at = (iovs as u32 as usize).checked_add(i.checked_mul(8)?)?;
            let (start, len) = (word(memory, at)?, word(memory, at.checked_add(4)?)?);
            let end = start.checked_add(len).filter(|&end| end <= memory.len())?;
            Some((start, end))
        })
        .filter(|buffer| buffer.is_none_or(|(start, end)| start < end))
}

#[cold]
pub fn errno(error: &std::io::Error) -> Errno {
    match error.raw_os_error() {
        Some(libc::EACCES) => Errno::Acces,
        Some(libc::EAGAIN) => Errno::Again,
        Some(libc::ELOOP) => Errno::Loop,
        Some(libc::EMFILE) => Errno::Mfile,
        Some(libc::ENOENT) => Errno::Noent,
        Some(libc::ENOSPC) => Errno::Nospc,
        Some(libc::ENOTDIR) => Errno::Notdir,
        Some(libc::EPIPE) => Errno::Pipe,
        _ => Errno::Io,
    }
}

/// Runs `call` if `fd` is still stdio. `None` leaves the case, and any error in
/// the app's pointers, to Wasmtime.
fn shortcut(
    caller: &mut Caller<Host>,
    fd: i32,
    out: i32,
    call: impl FnOnce(&mut [u8], &mut Shortcut) -> Option<std::io::Result<usize>>,
) -> Option<i32> {
    let shortcut = &caller.data().shortcut;
    let memory = shortcut.memory.filter(|_| shortcut.moved & 1 << fd == 0)?;
    let (memory, host) = memory.data_and_store_mut(caller);
    let out = out as u32 as usize;
    word(memory, out)?;
    Some(match call(memory, &mut host.shortcut)? {
        Ok(len) => {
            memory[out..out + 4].copy_from_slice(&(len as u32).to_le_bytes());
            Errno::Success
        }
        Err(error) => errno(&error),
    } as i32)
}

fn read(
    memory: &mut [u8],
    state: &mut Shortcut,
    iovs: i32,
    count: i32,
) -> Option<std::io::Result<usize>> {
    let Some(first) = buffers(memory, iovs, count).next() else { return Some(Ok(0)) };
    let (start, end) = first?;
    Some(state.read_stdin(&mut memory[start..end]))
}

fn write(
    memory: &[u8],
    gathered: &mut Vec<u8>,
    fd: i32,
    iovs: i32,
    count: i32,
) -> Option<std::io::Result<usize>> {
    let mut buffers = buffers(memory, iovs, count);
    let (start, end) = buffers.next()??;
    let first = &memory[start..end];
    gathered.clear();
    for buffer in buffers {
        let (start, end) = buffer?;
        if gathered.len().max(first.len()) + (end - start) > GATHER_MAX {
            break;
        }
        if gathered.is_empty() {
            gathered.extend_from_slice(first);
        }
        gathered.extend_from_slice(&memory[start..end]);
    }
    let bytes = if gathered.is_empty() { first } else { gathered };
    Some(ffi::write(fd, bytes).map(|()| bytes.len()))
}

/// What one of Wasmtime's own functions is to be called with.
fn prepare<'a>(caller: &'a mut Caller<Host>) -> Result<(&'a mut Host, GuestMemory<'a>)> {
    let known = caller.data().shortcut.memory.map(Extern::Memory);
    let Some(Extern::Memory(memory)) = known.or_else(|| caller.get_export("memory")) else {
        bail!("the module exports no memory");
    };
    let fuel = caller.as_context_mut().hostcall_fuel();
    let (memory, host) = memory.data_and_store_mut(caller);
    host.wasi.set_hostcall_fuel(fuel);
    Ok((host, GuestMemory::Unshared(memory)))
}

/// Calls one of Wasmtime's own functions. Only `poll_oneoff` ever has to wait:
/// Preview 1 has no sockets, and files and stdio block the thread.
pub fn call_stock(
    caller: &mut Caller<Host>,
    call: impl AsyncFnOnce(&mut WasiP1Ctx, &mut GuestMemory) -> Result<i32>,
) -> Result<i32> {
    let (host, mut memory) = prepare(caller)?;
    wasmtime_wasi::runtime::poll_noop(pin!(call(&mut host.wasi, &mut memory)))
        .ok_or_else(|| format_err!("a call on a descriptor had to wait"))?
}

fn fd_read(mut caller: Caller<Host>, fd: i32, iovs: i32, count: i32, out: i32) -> Result<i32> {
    if fd == libc::STDIN_FILENO
        && let Some(errno) =
            shortcut(&mut caller, fd, out, |memory, state| read(memory, state, iovs, count))
    {
        return Ok(errno);
    }
    call_stock(&mut caller, async |wasi, memory| {
        stock::fd_read(wasi, memory, fd, iovs, count, out).await
    })
}

fn fd_write(mut caller: Caller<Host>, fd: i32, iovs: i32, count: i32, out: i32) -> Result<i32> {
    let direct = |memory: &mut [u8], state: &mut Shortcut| {
        write(memory, &mut state.gathered, fd, iovs, count)
    };
    if (fd == libc::STDOUT_FILENO || fd == libc::STDERR_FILENO)
        && let Some(errno) = shortcut(&mut caller, fd, out, direct)
    {
        return Ok(errno);
    }
    call_stock(&mut caller, async |wasi, memory| {
        stock::fd_write(wasi, memory, fd, iovs, count, out).await
    })
}

fn fd_fdstat_get(mut caller: Caller<Host>, fd: i32, out: i32) -> Result<i32> {
    let state = &caller.data().shortcut;
    let flags = state.is_stdio(fd).then(|| state.flags[fd as usize]);
    call_stock(&mut caller, async |wasi, memory| {
        let errno = stock::fd_fdstat_get(wasi, memory, fd, out).await?;
        if let (0, Some(flags)) = (errno, flags) {
            memory.write(GuestPtr::new(out as u32 + FDSTAT_FLAGS), flags)?;
        }
        Ok(errno)
    })
}

/// Wasmtime's own is for files alone.
fn fd_fdstat_set_flags(mut caller: Caller<Host>, fd: i32, flags: i32) -> Result<i32> {
    let state = &mut caller.data_mut().shortcut;
    if !state.is_stdio(fd) {
        return call_stock(&mut caller, async |wasi, memory| {
            stock::fd_fdstat_set_flags(wasi, memory, fd, flags)
        });
    }
    if flags & !i32::from(NONBLOCK | Fdflags::APPEND.bits()) != 0 {
        return Ok(Errno::Inval as i32);
    }
    state.flags[fd as usize] = flags as u16;
    Ok(Errno::Success as i32)
}

/// Wasmtime's own wrapper looks the memory up by name each time, and Go asks four times a line.
fn clock_time_get(mut caller: Caller<Host>, id: i32, precision: i64, out: i32) -> Result<i32> {
    let (host, mut memory) = prepare(&mut caller)?;
    stock::clock_time_get(&mut host.wasi, &mut memory, id, precision, out)
}

fn poll_oneoff(
    mut caller: Caller<'_, Host>,
    (subscriptions, events, count, out): (i32, i32, i32, i32),
) -> Box<dyn Future<Output = Result<i32>> + Send + '_> {
    Box::new(async move {
        let (host, mut memory) = prepare(&mut caller)?;
        let request = poll::Request::parse(&memory, subscriptions, count);
        let Some(request) = request.filter(|_| host.shortcut.is_stdio(libc::STDIN_FILENO)) else {
            let wasi = &mut host.wasi;
            return stock::poll_oneoff(wasi, &mut memory, subscriptions, events, count, out).await;
        };
        let readable =
            host.shortcut.go_reader.may_wake(request.may_wait()) && request.wait(host.input);
        Ok(request.answer(&mut memory, readable, events, out))
    })
}

/// Notes that `from` is closed, or is now `to`, if the call that gave `errno` has worked.
fn note_move(host: &mut Host, errno: i32, from: i32, to: Option<i32>) -> i32 {
    if errno == Errno::Success as i32 && Some(from) != to {
        host.shortcut.forget(from);
        host.shortcut.forget(to.unwrap_or(from));
        host.preopens.renumber(from, to);
    }
    errno
}

fn fd_close(mut caller: Caller<Host>, fd: i32) -> Result<i32> {
    let errno =
        call_stock(&mut caller, async |wasi, memory| stock::fd_close(wasi, memory, fd).await)?;
    Ok(note_move(caller.data_mut(), errno, fd, None))
}

fn fd_renumber(mut caller: Caller<Host>, from: i32, to: i32) -> Result<i32> {
    let errno = call_stock(&mut caller, async |wasi, memory| {
        stock::fd_renumber(wasi, memory, from, to).await
    })?;
    Ok(note_move(caller.data_mut(), errno, from, Some(to)))
}

/// Wasmtime's own takes a status from 126 up for a trap.
fn proc_exit(status: i32) -> Result<()> {
    Err(I32Exit(status).into())
}

pub fn add_to_linker(linker: &mut Linker<Host>) -> Result<()> {
    wasmtime_wasi::p1::add_to_linker_async(linker, |host| &mut host.wasi)?;
    linker
        .allow_shadowing(true)
        .func_wrap(MODULE, "fd_read", fd_read)?
        .func_wrap(MODULE, "fd_write", fd_write)?
        .func_wrap(MODULE, "fd_fdstat_get", fd_fdstat_get)?
        .func_wrap(MODULE, "fd_fdstat_set_flags", fd_fdstat_set_flags)?
        .func_wrap(MODULE, "clock_time_get", clock_time_get)?
        .func_wrap_async(MODULE, "poll_oneoff", poll_oneoff)?
        .func_wrap(MODULE, "fd_close", fd_close)?
        .func_wrap(MODULE, "fd_renumber", fd_renumber)?
        .func_wrap(MODULE, "proc_exit", proc_exit)?;
    Ok(())
}
