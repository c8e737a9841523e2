// SPDX-License-Identifier: MIT
//! Preview 2: Wasmtime's, with a short cut from the app's memory to its stdio.

use std::ptr::NonNull;

use wasmtime::component::{Component, Instance};
use wasmtime::{Result, Store};
use wasmtime_wasi::TrappableError;

use crate::canonical::{self, handler};
use crate::lowering::{self, Call, Lowering, intercept};
use crate::{Host, stdio};

/// Splits an error that the app sees from one that traps it.
pub fn split_trap<T, E>(result: Result<T, TrappableError<E>>) -> Result<(Result<T, E>,)>
where
    E: std::error::Error + Send + Sync + 'static,
{
    Ok((match result {
        Ok(value) => Ok(value),
        Err(error) => Err(error.downcast()?),
    },))
}

/// Whether any code runs in a component inside this one. Then there are several
/// tables of handles, and a number alone says nothing.
fn is_composed(wasm: &[u8]) -> bool {
    use wasmparser::Payload::{ComponentSection, End, InstanceSection, ModuleSection};

    let mut depth = 0;
    wasmparser::Parser::new(0).parse_all(wasm).any(|payload| {
        match payload {
            Ok(ComponentSection { .. } | ModuleSection { .. }) => depth += 1,
            Ok(End(_)) => depth -= 1,
            Ok(InstanceSection(_)) => return depth > 0,
            Ok(_) => {}
            Err(_) => return true,
        }
        false
    })
}

/// The methods that have a short cut.
#[derive(Clone, Copy, PartialEq)]
enum Method {
    CheckWrite,
    Write,
    Flush,
    Read { wait: bool },
    Block,
}

impl Method {
    /// The linker has checked that a function of such a name has WASI's type.
    fn named(interface: &str, function: &str) -> Option<Self> {
        let (interface, _patch) = interface.split_once("@0.2.")?;
        Some(match (interface, function.strip_prefix("[method]")?) {
            ("wasi:io/streams", method) => match method {
                "output-stream.check-write" => Self::CheckWrite,
                "output-stream.write" | "output-stream.blocking-write-and-flush" => Self::Write,
                "output-stream.flush" | "output-stream.blocking-flush" => Self::Flush,
                "input-stream.read" => Self::Read { wait: false },
                "input-stream.blocking-read" => Self::Read { wait: true },
                _ => return None,
            },
            ("wasi:io/poll", "pollable.block") => Self::Block,
            _ => return None,
        })
    }
}

/// Where one component calls those methods.
pub struct Shortcuts(Vec<(Lowering, Method)>);

impl Shortcuts {
    /// `component` is what was compiled from `wasm`.
    pub fn find(component: &Component, wasm: &[u8]) -> Result<Self> {
        let mut found = lowering::find(component, Method::named)?;
        if is_composed(wasm) {
            found.retain(|&(_, method)| method == Method::Block);
        }
        Ok(Self(found))
    }

    /// # Safety
    /// `instance` must be of that component, and `store` as `intercept` needs it.
    pub unsafe fn install(&self, store: NonNull<Store<Host>>, instance: Instance) {
        for &(at, method) in &self.0 {
            // SAFETY: each is a method, and the caller vouches for the rest.
            unsafe {
                match method {
                    Method::CheckWrite => {
                        intercept(store, instance, at, handler(canonical::check_write))
                    }
                    Method::Write => intercept(store, instance, at, handler(canonical::write)),
                    Method::Flush => intercept(store, instance, at, handler(canonical::flush)),
                    Method::Read { wait } => {
                        let mut input = stdio::Input::new(store.as_ref().data().input);
                        let read = move |call: &mut Call| canonical::read(call, &mut input, wait);
                        intercept(store, instance, at, handler(read))
                    }
                    Method::Block => intercept(store, instance, at, |call: Call| {
                        stdio::waiting_for_one(|| call.pass_on())
                    }),
                }
            }
        }
    }
}
