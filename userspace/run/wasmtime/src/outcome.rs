// SPDX-License-Identifier: MIT
//! Puts the end of a run in C's terms.

use wasmtime::{Error, Trap, WasmBacktrace};
use wasmtime_wasi::I32Exit;

use crate::ffi::{End, Outcome, leak};

/// An error, by the step at which it came.
pub enum Failure {
    Link(Error),
    Start(Error),
    Run(Error),
}

fn fault_word(trap: Option<&Trap>) -> &'static str {
    match trap {
        Some(
            Trap::MemoryOutOfBounds
            | Trap::TableOutOfBounds
            | Trap::ArrayOutOfBounds
            | Trap::NullReference
            | Trap::StackOverflow,
        ) => "memory",
        Some(Trap::IndirectCallToNull | Trap::BadSignature) => "fetch",
        Some(Trap::UnreachableCodeReached) => "illegal",
        Some(Trap::HeapMisaligned | Trap::UnalignedPointer) => "alignment",
        _ => "other",
    }
}

/// Wasmtime keeps the address in a private type, which shows only as this text.
fn fault_address(error: &Error) -> Option<u64> {
    error.chain().find_map(|cause| {
        let text = cause.to_string();
        let rest = text.strip_prefix("memory fault at wasm address 0x")?;
        u64::from_str_radix(rest.split(' ').next()?, 16).ok()
    })
}

pub fn describe(result: Result<(), Failure>) -> Outcome {
    let none = leak("");
    let exited =
        Outcome { end: End::Exited, status: 0, addr: 0, fault: none, cause: none, backtrace: none };
    let (end, error) = match result {
        Ok(()) => return exited,
        Err(Failure::Link(error)) => (End::Unlinked, error),
        Err(Failure::Start(error)) if !error.is::<Trap>() => (End::NotStarted, error),
        Err(Failure::Start(error) | Failure::Run(error)) => (End::Trapped, error),
    };
    if let Some(&I32Exit(status)) = error.downcast_ref() {
        return Outcome { status, ..exited };
    }
    let cause = match end {
        End::Trapped => error.root_cause().to_string(),
        _ => error.to_string(),
    };
    // Its first line is a heading.
    let backtrace = error.downcast_ref::<WasmBacktrace>().map(ToString::to_string);
    let frames = backtrace.as_deref().and_then(|text| text.split_once('\n'));
    Outcome {
        end,
        addr: fault_address(&error).unwrap_or(0),
        fault: leak(fault_word(error.downcast_ref())),
        cause: leak(cause.trim_start_matches("wasm trap: ")),
        backtrace: leak(frames.unwrap_or_default().1),
        ..exited
    }
}
