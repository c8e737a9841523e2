// SPDX-License-Identifier: MIT
//! How code is compiled. Any change to this file gives the cache new keys.

use wasmtime::{Config, Engine, Result};

/// The triple that cargo builds for, from `build.rs`.
const TARGET: &str = env!("TARGET");

/// With `portable`, the code uses no optional instructions of this CPU.
pub fn new(portable: bool) -> Result<Engine> {
    let mut config = Config::new();
    config.wasm_backtrace_details(wasmtime::WasmBacktraceDetails::Enable);
    // Just short of a huge page, which one touch would make resident.
    config.async_stack_size((2 << 20) - (64 << 10));
    if portable {
        config.target(TARGET)?;
    }
    Engine::new(&config)
}

#[unsafe(no_mangle)]
extern "C" fn wasm_engine_id() -> u64 {
    env!("ENGINE_ID").parse().unwrap_or_default()
}
