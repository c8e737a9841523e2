// SPDX-License-Identifier: MIT
//! How code is compiled. Any change to this file gives the cache new keys.

use wasmtime::{Config, Engine, Result};

/// With `arch`, the code is for every CPU of that architecture. Without, it is tuned to this one.
pub fn new(arch: Option<&str>) -> Result<Engine> {
    let mut config = Config::new();
    config.wasm_backtrace_details(wasmtime::WasmBacktraceDetails::Enable);
    // Just short of a huge page, which one touch would make resident.
    config.async_stack_size((2 << 20) - (64 << 10));
    if let Some(arch) = arch {
        config.target(&format!("{arch}-unknown-linux-gnu"))?;
    }
    Engine::new(&config)
}

#[unsafe(no_mangle)]
extern "C" fn wasm_engine_id() -> u64 {
    env!("ENGINE_ID").parse().unwrap_or_default()
}
