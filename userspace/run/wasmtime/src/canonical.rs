// SPDX-License-Identifier: MIT
//! A component's reads and writes of stdio, straight from the canonical ABI.
//!
//! Wasmtime spends more on lending a stream to a host call than the kernel does on a line. So once
//! a handle has been seen to lead to stdio, its number is enough. Not lending is sound, as the app
//! cannot call out before the call has ended. Only success is answered here: another stream, a bad
//! pointer and every error are Wasmtime's to deal with.

use std::ffi::c_int;

use wasmtime::ValRaw;
use wasmtime::component::ComponentType;
use wasmtime_wasi::p2::bindings::io::streams;
use wasmtime_wasi::p2::{StreamError, StreamResult};

use crate::handles;
use crate::lowering::{Call, Handled};
use crate::stdio::{self, Input};

/// The first byte of a `result` that is `ok`.
const OK: u8 = 0;

/// Where a `result<T, stream-error>` is to go, if that is aligned and inside `memory`.
fn place<T: ComponentType>(memory: &[u8], pointer: ValRaw) -> Option<usize> {
    type Returned<T> = Result<T, streams::StreamError>;

    let at = pointer.get_u32() as usize;
    memory.get(at..)?.get(..Returned::<T>::SIZE32)?;
    at.is_multiple_of(Returned::<T>::ALIGN32 as usize).then_some(at)
}

fn output(handle: ValRaw) -> Option<c_int> {
    handles::descriptor(handle.get_u32(), libc::STDOUT_FILENO..libc::STDERR_FILENO + 1)
}

// Each of these returns `None` if it has done nothing.

pub fn check_write(call: &mut Call) -> Option<StreamResult<()>> {
    let &[handle, result] = call.arguments() else { return None };
    output(handle)?;
    let memory = call.memory();
    let at = place::<u64>(memory, result)?;
    memory[at] = OK;
    memory[at + 8..at + 16].copy_from_slice(&(stdio::CHUNK as u64).to_le_bytes());
    Some(Ok(()))
}

/// Nothing is buffered, so this is also `blocking-write-and-flush`.
pub fn write(call: &mut Call) -> Option<StreamResult<()>> {
    let &[handle, start, len, result] = call.arguments() else { return None };
    let fd = output(handle)?;
    let memory = call.memory();
    let at = place::<()>(memory, result)?;
    let bytes = memory.get(start.get_u32() as usize..)?.get(..len.get_u32() as usize)?;
    Some(stdio::write(fd, bytes).map(|()| memory[at] = OK))
}

pub fn flush(call: &mut Call) -> Option<StreamResult<()>> {
    let &[handle, result] = call.arguments() else { return None };
    output(handle)?;
    let memory = call.memory();
    memory[place::<()>(memory, result)?] = OK;
    Some(Ok(()))
}

pub fn read(call: &mut Call, input: &mut Input, wait: bool) -> Option<StreamResult<()>> {
    let &[handle, len, result] = call.arguments() else { return None };
    handles::descriptor(handle.get_u32(), libc::STDIN_FILENO..libc::STDIN_FILENO + 1)?;
    // A blocking read of nothing is a wait.
    let len = usize::try_from(len.get_u64()).ok().filter(|&len| len > 0)?;
    let at = place::<&[u8]>(call.memory(), result)?;
    Some(input.take(len, wait).and_then(|bytes| {
        let list = call.allocate(bytes.len()).map_err(StreamError::Trap)?;
        let memory = call.memory();
        memory[list..][..bytes.len()].copy_from_slice(bytes);
        let words = [OK.into(), list as u32, bytes.len() as u32].map(u32::to_le_bytes);
        memory[at..][..12].copy_from_slice(words.as_flattened());
        Ok(())
    }))
}

/// Makes one of the functions above into the handler of a lowering.
pub fn handler(
    mut shortcut: impl FnMut(&mut Call) -> Option<StreamResult<()>>,
) -> impl FnMut(Call) -> Handled {
    move |mut call| match shortcut(&mut call) {
        Some(Ok(())) => call.answered(),
        other => pass_on(call, other.and_then(Result::err)),
    }
}

#[cold]
fn pass_on(call: Call, failure: Option<StreamError>) -> Handled {
    let handle = call.arguments()[0].get_u32();
    handles::watch(handle, failure, || call.pass_on())
}
