// SPDX-License-Identifier: MIT
//! Embeds Wasmtime's compiler in vyoma-compile.

#[path = "../../src/engine.rs"]
mod engine;

use std::ffi::{CStr, CString, c_char, c_int};
use std::fs::File;
use std::io::Write;
use std::mem::ManuallyDrop;
use std::os::fd::FromRawFd;

use wasmtime::Result;

#[unsafe(no_mangle)]
unsafe extern "C" fn wasm_compile(
    wasm: *const u8,
    len: usize,
    arch: *const c_char,
    fd: c_int,
) -> *const c_char {
    // SAFETY: C passes `len` bytes, a string or NULL, and an open file that it goes on owning.
    let wasm = unsafe { std::slice::from_raw_parts(wasm, len) };
    let arch = (!arch.is_null()).then(|| unsafe { CStr::from_ptr(arch) });
    let mut out = ManuallyDrop::new(unsafe { File::from_raw_fd(fd) });
    let mut compile = || -> Result<()> {
        let engine = engine::new(arch.map(CStr::to_str).transpose()?)?;
        let code = if wasmparser::Parser::is_component(wasm) {
            engine.precompile_component(wasm)?
        } else {
            engine.precompile_module(wasm)?
        };
        Ok(out.write_all(&code)?)
    };
    let Err(error) = compile() else { return std::ptr::null() };
    let why = error.root_cause().to_string().replace('\0', "\\x00");
    CString::new(why).unwrap_or_default().into_raw()
}
