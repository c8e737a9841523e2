// SPDX-License-Identifier: MIT
//! The app's standard streams, as calls into C with no buffer in between.

use std::cell::Cell;
use std::ffi::c_int;
use std::io;
use std::os::fd::BorrowedFd;
use std::time::Duration;

use bytes::Bytes;
use tokio::io::unix::AsyncFd;
use tokio::io::{AsyncRead, AsyncWrite, Interest};
use wasmtime_wasi::async_trait;
use wasmtime_wasi::cli::{IsTerminal, StdinStream, StdoutStream};
use wasmtime_wasi::p2::{InputStream, OutputStream, Pollable, StreamError, StreamResult};

use crate::{ffi, handles};

pub const CHUNK: usize = 64 << 10;

fn failed(error: io::Error) -> StreamError {
    StreamError::LastOperationFailed(error.into())
}

/// Returns false if the time runs out first.
pub fn wait_readable(fd: c_int, timeout: Option<Duration>) -> bool {
    let mut poller = libc::pollfd { fd, events: libc::POLLIN, revents: 0 };
    let timeout = timeout.map(|timeout| libc::timespec {
        tv_sec: timeout.as_secs() as _,
        tv_nsec: timeout.subsec_nanos().into(),
    });
    let timeout = timeout.as_ref().map_or(std::ptr::null(), std::ptr::from_ref);
    // SAFETY: there is one pollfd, and `timeout` is null or a timespec.
    unsafe { libc::ppoll(&mut poller, 1, timeout, std::ptr::null()) != 0 }
}

thread_local! {
    static WAITING_FOR_ONE: Cell<bool> = const { Cell::new(false) };
}

/// Makes a `call` that waits for a single pollable. If that is stdin, the thread can simply sleep
/// on it, which takes one system call where Tokio takes six.
pub fn waiting_for_one<T>(call: impl FnOnce() -> T) -> T {
    WAITING_FOR_ONE.set(true);
    let result = call();
    WAITING_FOR_ONE.set(false);
    result
}

pub struct Input {
    fd: c_int,
    buf: Vec<u8>,
}

impl Input {
    pub fn new(fd: c_int) -> Self {
        Self { fd, buf: Vec::new() }
    }

    #[inline]
    pub fn take(&mut self, size: usize, wait: bool) -> StreamResult<&[u8]> {
        let size = size.min(CHUNK);
        if self.buf.len() < size {
            self.buf.resize(size, 0);
        }
        match ffi::read(&mut self.buf[..size], wait) {
            Ok(0) if size > 0 => Err(StreamError::Closed),
            Ok(len) => Ok(&self.buf[..len]),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(&[]),
            Err(error) => Err(failed(error)),
        }
    }
}

#[async_trait]
impl Pollable for Input {
    /// Is registered only while it waits, since that is what the watchdog looks at.
    async fn ready(&mut self) {
        let timeout = (!WAITING_FOR_ONE.get()).then_some(Duration::ZERO);
        if wait_readable(self.fd, timeout) {
            return;
        }
        // SAFETY: C keeps the file open for as long as the process lives.
        let Ok(own) = unsafe { BorrowedFd::borrow_raw(self.fd) }.try_clone_to_owned() else {
            return;
        };
        // SAFETY: the descriptor is ours, and goes with its registration.
        if let Ok(poller) = unsafe { AsyncFd::register_with_interest(own, Interest::READABLE) } {
            drop(poller.readable().await);
        }
    }
}

#[async_trait]
impl InputStream for Input {
    fn read(&mut self, size: usize) -> StreamResult<Bytes> {
        handles::reached(libc::STDIN_FILENO)?;
        self.take(size, false).map(Bytes::copy_from_slice)
    }

    async fn blocking_read(&mut self, size: usize) -> StreamResult<Bytes> {
        handles::reached(libc::STDIN_FILENO)?;
        if size == 0 {
            self.ready().await;
        }
        self.take(size, true).map(Bytes::copy_from_slice)
    }
}

impl Drop for Input {
    fn drop(&mut self) {
        handles::dropped(libc::STDIN_FILENO);
    }
}

impl IsTerminal for Input {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdinStream for Input {
    fn p2_stream(&self) -> Box<dyn InputStream> {
        Box::new(Self::new(self.fd))
    }

    fn async_stream(&self) -> Box<dyn AsyncRead + Send + Sync> {
        unreachable!("only Preview 3 uses this, and it is not linked")
    }
}

pub fn write(fd: c_int, bytes: &[u8]) -> StreamResult<()> {
    ffi::write(fd, bytes).map_err(failed)
}

pub struct Output(pub c_int);

impl Drop for Output {
    fn drop(&mut self) {
        handles::dropped(self.0);
    }
}

#[async_trait]
impl Pollable for Output {
    async fn ready(&mut self) {}
}

#[async_trait]
impl OutputStream for Output {
    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(CHUNK)
    }

    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        handles::reached(self.0)?;
        write(self.0, &bytes)
    }

    fn flush(&mut self) -> StreamResult<()> {
        handles::reached(self.0)
    }

    async fn blocking_write_and_flush(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.write(bytes)
    }
}

impl IsTerminal for Output {
    /// Stdout always says yes, so that C and Python flush by line.
    fn is_terminal(&self) -> bool {
        self.0 == libc::STDOUT_FILENO || io::IsTerminal::is_terminal(&io::stderr())
    }
}

impl StdoutStream for Output {
    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(Self(self.0))
    }

    fn async_stream(&self) -> Box<dyn AsyncWrite + Send + Sync> {
        unreachable!("only Preview 3 uses this, and it is not linked")
    }
}
