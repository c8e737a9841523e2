// SPDX-License-Identifier: MIT
//! The types and callbacks of `../code/wasmtime.h`, which documents them.

use std::ffi::{CStr, CString, c_char, c_int};
use std::io;
use std::os::fd::{FromRawFd, OwnedFd};

#[repr(C)]
pub struct Dir {
    pub host: *const c_char,
    pub guest: *const c_char,
    pub read_only: bool,
}

#[repr(C)]
pub struct Options {
    pub args: List<*const c_char>,
    pub env: List<*const c_char>,
    pub dirs: List<Dir>,
    pub memory: u64,
    pub input: c_int,
    pub network: bool,
}

#[repr(C)]
pub enum End {
    Exited,
    Trapped,
    Unlinked,
    NotStarted,
}

#[repr(C)]
pub struct Outcome {
    pub end: End,
    pub status: c_int,
    pub addr: u64,
    pub fault: *const c_char,
    pub cause: *const c_char,
    pub backtrace: *const c_char,
}

#[repr(C)]
pub enum Refusal {
    Tcp,
    Udp,
    Lookup,
    Connect,
    Http,
    Port,
    AnyPort,
    Loopback,
}

/// A pointer and a count, side by side.
#[repr(C)]
pub struct List<T> {
    items: *const T,
    count: usize,
}

impl<T> List<T> {
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        // SAFETY: only C makes a `List`, and it points to `count` items.
        (0..self.count).map(|i| unsafe { &*self.items.add(i) })
    }
}

/// # Safety
/// `pointer` must lead to a C string that outlives the result.
pub unsafe fn text<'a>(pointer: *const c_char) -> wasmtime::Result<&'a str> {
    let text = unsafe { CStr::from_ptr(pointer) };
    text.to_str().map_err(|_| wasmtime::format_err!("{text:?} is not UTF-8, as WASI requires"))
}

fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\x00")).unwrap_or_default()
}

/// Makes a string for C to keep.
pub fn leak(text: &str) -> *const c_char {
    c_string(text).into_raw()
}

unsafe extern "C" {
    #[link_name = "app_begin"]
    pub safe fn begin();
    fn app_read(buf: *mut u8, len: usize, wait: bool) -> isize;
    fn app_write(fd: c_int, buf: *const u8, len: usize) -> c_int;
    safe fn app_open_folder(index: usize, to_write: bool) -> c_int;
    fn app_may_reach(host: *const c_char) -> bool;
    #[link_name = "app_may_bind"]
    pub safe fn may_bind(port: u16) -> bool;
    #[link_name = "app_listens"]
    pub safe fn listens(port: u16);
    fn app_refused(refusal: Refusal, subject: *const c_char);
}

/// Tells C what the app was not allowed. Returns false, to end a chain of checks.
#[cold]
pub fn refuse(refusal: Refusal, subject: impl ToString) -> bool {
    let subject = c_string(&subject.to_string());
    // SAFETY: the string outlives the call.
    unsafe { app_refused(refusal, subject.as_ptr()) };
    false
}

pub fn may_reach(host: &str) -> bool {
    // SAFETY: the string outlives the call.
    CString::new(host).is_ok_and(|host| unsafe { app_may_reach(host.as_ptr()) })
}

fn checked(result: isize) -> io::Result<usize> {
    usize::try_from(result).map_err(|_| io::Error::from_raw_os_error(-result as i32))
}

pub fn read(buf: &mut [u8], wait: bool) -> io::Result<usize> {
    // SAFETY: the pointer and length are those of a slice.
    checked(unsafe { app_read(buf.as_mut_ptr(), buf.len(), wait) })
}

pub fn open_folder(index: usize, to_write: bool) -> io::Result<OwnedFd> {
    let fd = checked(app_open_folder(index, to_write) as isize)?;
    // SAFETY: C hands over a descriptor that it has just opened.
    Ok(unsafe { OwnedFd::from_raw_fd(fd as c_int) })
}

pub fn write(fd: c_int, buf: &[u8]) -> io::Result<()> {
    // SAFETY: the pointer and length are those of a slice.
    checked(unsafe { app_write(fd, buf.as_ptr(), buf.len()) } as isize).map(drop)
}
