// SPDX-License-Identifier: MIT
//! Learns which of a component's handles lead to stdio, by watching Wasmtime use them.

use std::cell::Cell;
use std::ffi::c_int;
use std::ops::Range;

use wasmtime_wasi::p2::{StreamError, StreamResult};

// The streams of stdio are used on the app's thread alone.
thread_local! {
    /// The app's handle for each of descriptors 0 to 2.
    static HANDLES: [Cell<Option<u32>>; 3] = const { [const { Cell::new(None) }; 3] };

    /// The descriptor that the call in hand has reached.
    static REACHED: Cell<Option<c_int>> = const { Cell::new(None) };

    /// What the call in hand has already failed with.
    static FAILURE: Cell<Option<StreamError>> = const { Cell::new(None) };
}

/// The descriptor among `fds` that `handle` is known to lead to.
#[inline]
pub fn descriptor(handle: u32, mut fds: Range<c_int>) -> Option<c_int> {
    HANDLES.with(|handles| fds.find(|&fd| handles[fd as usize].get() == Some(handle)))
}

/// Makes a `call` of Wasmtime's own on `handle`, and sees where that leads. With a `failure`, the
/// stream reports it and does nothing, so that Wasmtime has only to hand it to the app.
pub fn watch<T>(handle: u32, failure: Option<StreamError>, call: impl FnOnce() -> T) -> T {
    REACHED.set(None);
    FAILURE.set(failure);
    let result = call();
    if let Some(fd) = REACHED.get() {
        HANDLES.with(|handles| handles[fd as usize].set(Some(handle)));
    }
    result
}

/// A stream of stdio calls this before each read, write or flush.
pub fn reached(fd: c_int) -> StreamResult<()> {
    REACHED.set(Some(fd));
    FAILURE.take().map_or(Ok(()), Err)
}

/// And this when it is dropped, as its handle may then come to mean another.
pub fn dropped(fd: c_int) {
    HANDLES.with(|handles| handles[fd as usize].set(None));
}
