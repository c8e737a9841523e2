// SPDX-License-Identifier: MIT
//! Embeds Wasmtime in vyoma-run. It knows no protocol and sets no policy.
//!
//! The app runs on a fiber of the main thread. A poll or a timer needs no other
//! thread, and a call that is ready never leaves the fiber.

mod canonical;
mod engine;
mod ffi;
mod go;
mod handles;
mod http;
mod lowering;
mod network;
mod outcome;
mod poll;
mod preopens;
mod preview1;
mod preview2;
mod sockets;
mod stdio;

use std::ffi::c_int;
use std::mem::ManuallyDrop;
use std::ptr::NonNull;
use std::time::{Duration, Instant};

use tokio::runtime::{Builder, Runtime};
use wasmtime::component::{self, Component};
use wasmtime::{AsContextMut, Engine, InstancePre, Linker, Module, ResourceLimiter, Result, Store};
use wasmtime_wasi::p1::WasiP1Ctx;
use wasmtime_wasi::p2::bindings::{Command, CommandPre};
use wasmtime_wasi::{FsPerms, I32Exit, WasiCtxBuilder, WasiCtxView, WasiView};

use ffi::{Options, Outcome};
use network::Network;
use outcome::Failure;
use preopens::Preopens;
use preview2::Shortcuts;
use stdio::{Input, Output};

/// Code that is linked, and only has to be instantiated.
enum Linked {
    Module(InstancePre<Host>, go::Language),
    Component(CommandPre<Host>, Shortcuts),
}

pub struct App {
    engine: Engine,
    /// A failure is told only when the app is run, and so has its name.
    linked: Result<Linked>,
}

struct Host {
    wasi: WasiP1Ctx,
    input: c_int,
    budget: Budget,
    network: Network,
    http: http::Http,
    preopens: Preopens,
    shortcut: preview1::Shortcut,
}

impl WasiView for Host {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        self.wasi.ctx()
    }
}

/// One limit for all of an app's memories and tables together.
struct Budget {
    left: usize,
    exceeded: bool,
}

impl Budget {
    fn grow(&mut self, from: usize, to: usize, maximum: Option<usize>, unit: usize) -> bool {
        let bytes = to.saturating_sub(from).saturating_mul(unit);
        if maximum.is_some_and(|maximum| to > maximum) {
            return false;
        }
        self.exceeded = bytes > self.left;
        if !self.exceeded {
            self.left -= bytes;
        }
        !self.exceeded
    }
}

impl ResourceLimiter for Budget {
    fn memory_growing(&mut self, from: usize, to: usize, maximum: Option<usize>) -> Result<bool> {
        Ok(self.grow(from, to, maximum, 1))
    }

    fn table_growing(&mut self, from: usize, to: usize, maximum: Option<usize>) -> Result<bool> {
        Ok(self.grow(from, to, maximum, size_of::<usize>()))
    }
}

fn new_host(options: &Options) -> Result<Host> {
    // SAFETY: the strings of `options` outlive the run.
    let text = |pointer| unsafe { ffi::text(pointer) };
    let mut wasi = WasiCtxBuilder::new();
    wasi.stdin(Input::new(options.input))
        .stdout(Output(libc::STDOUT_FILENO))
        .stderr(Output(libc::STDERR_FILENO))
        .allow_blocking_current_thread(true);
    let network = Network::new(&mut wasi);
    for &arg in options.args.iter() {
        wasi.arg(text(arg)?);
    }
    for &variable in options.env.iter() {
        let (key, value) = text(variable)?.split_once('=').unwrap_or_default();
        wasi.env(key, value);
    }
    for dir in options.dirs.iter() {
        let perms = if dir.read_only { FsPerms::ReadOnly } else { FsPerms::ReadWrite };
        // `Preopens` makes it lead to the right place.
        wasi.preopened_dir("/", text(dir.guest)?, perms)?;
    }
    let left = usize::try_from(options.memory).ok().filter(|&bytes| bytes > 0);
    let budget = Budget { left: left.unwrap_or(usize::MAX), exceeded: false };
    let mut wasi = wasi.build_p1();
    Ok(Host {
        preopens: Preopens::new(&mut wasi)?,
        wasi,
        input: options.input,
        budget,
        network,
        http: Default::default(),
        shortcut: Default::default(),
    })
}

fn link_module(module: &Module, language: go::Language, has_folders: bool) -> Result<Linked> {
    let mut linker = Linker::new(module.engine());
    preview1::add_to_linker(&mut linker)?;
    if has_folders {
        preopens::add_to_module_linker(&mut linker)?;
    }
    module.initialize_copy_on_write_image()?;
    Ok(Linked::Module(linker.instantiate_pre(module)?, language))
}

fn link_component(component: &Component, wasm: &[u8], has_folders: bool) -> Result<Linked> {
    let mut linker = component::Linker::new(component.engine());
    wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
    wasmtime_wasi_http::p2::add_only_http_to_linker_async(&mut linker)?;
    network::guard_lookups(&mut linker)?;
    sockets::add_to_linker(&mut linker)?;
    if has_folders {
        preopens::add_to_component_linker(&mut linker)?;
    }
    component.initialize_copy_on_write_image()?;
    let command = CommandPre::new(linker.instantiate_pre(component)?)?;
    Ok(Linked::Component(command, Shortcuts::find(component, wasm)?))
}

async fn run_module(store: &mut Store<Host>, linked: &InstancePre<Host>) -> Result<(), Failure> {
    let instance = linked.instantiate_async(&mut *store).await.map_err(Failure::Start)?;
    store.data_mut().shortcut.memory = instance.get_memory(&mut *store, "memory");
    let start = instance.get_typed_func::<(), ()>(&mut *store, "_start").map_err(Failure::Link)?;
    start.call_async(store, ()).await.map_err(Failure::Run)
}

async fn run_component(
    store: &mut Store<Host>,
    linked: &CommandPre<Host>,
    shortcuts: &Shortcuts,
) -> Result<(), Failure> {
    let instance = linked.instance_pre().instantiate_async(&mut *store).await;
    let instance = instance.map_err(Failure::Start)?;
    let command = Command::new(&mut *store, &instance).map_err(Failure::Link)?;
    let mut store = NonNull::from(store);
    // SAFETY: the two were linked together, and the app runs only in the call below.
    let store = unsafe {
        shortcuts.install(store, instance);
        store.as_mut().as_context_mut()
    };
    let result = command.wasi_cli_run().call_run(store).await.map_err(Failure::Run)?;
    result.map_err(|()| Failure::Run(I32Exit(1).into()))
}

/// Tokio looks at sockets only on a thread that has nothing else to do, and the
/// app's own may be busy, or asleep on the inbox. So the network gets one of its own.
fn new_runtime(options: &Options) -> std::io::Result<Runtime> {
    if options.network {
        Builder::new_multi_thread().worker_threads(1).enable_all().build()
    } else {
        Builder::new_current_thread().enable_all().build()
    }
}

/// Wasmtime reports a write to a socket as done while it is still with a task.
fn linger(runtime: &Runtime) {
    let deadline = Instant::now() + Duration::from_millis(200);
    while runtime.metrics().num_alive_tasks() > 0 && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(1));
    }
}

fn run(app: App, options: &Options) -> Result<(), Failure> {
    let engine = ManuallyDrop::new(app.engine);
    let linked = ManuallyDrop::new(app.linked.map_err(Failure::Link)?);
    ffi::begin();
    // The process ends next, which is the quickest way to free these.
    let runtime = new_runtime(options);
    let runtime = ManuallyDrop::new(runtime.map_err(|error| Failure::Start(error.into()))?);
    let host = new_host(options).map_err(Failure::Start)?;
    let mut store = ManuallyDrop::new(Store::new(&engine, host));
    store.limiter(|host| &mut host.budget);

    // With one task there is nobody to yield to, and the app must not be made to.
    let result = runtime.block_on(tokio::task::unconstrained(async {
        match &*linked {
            Linked::Module(module, language) => {
                store.data_mut().shortcut.language = *language;
                run_module(&mut store, module).await
            }
            Linked::Component(component, shortcuts) => {
                run_component(&mut store, component, shortcuts).await
            }
        }
    }));
    linger(&runtime);
    match result {
        Err(Failure::Start(_)) if store.data().budget.exceeded => Err(Failure::Start(
            wasmtime::format_err!("it needs more memory than its limit: raise the limit"),
        )),
        result => result,
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn wasm_load(
    wasm: *const u8,
    len: usize,
    fd: c_int,
    has_folders: bool,
) -> Option<Box<App>> {
    // SAFETY: C passes `len` bytes.
    let wasm = unsafe { std::slice::from_raw_parts(wasm, len) };
    let engine = engine::new(None).ok()?;
    let path = format!("/proc/self/fd/{fd}");
    // SAFETY: C vouches that the file came from `wasm_compile`, and never changes it.
    let linked = if wasmparser::Parser::is_component(wasm) {
        let component = unsafe { Component::deserialize_file(&engine, path) }.ok()?;
        link_component(&component, wasm, has_folders)
    } else {
        let module = unsafe { Module::deserialize_file(&engine, path) }.ok()?;
        link_module(&module, go::Language::of(wasm), has_folders)
    };
    Some(Box::new(App { engine, linked }))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn wasm_run(app: Box<App>, options: &Options, outcome: *mut Outcome) {
    // SAFETY: C passes room for one.
    unsafe { outcome.write(outcome::describe(run(*app, options))) }
}
