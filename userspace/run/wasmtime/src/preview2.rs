// SPDX-License-Identifier: MIT
//! Preview 2: Wasmtime's, with a short cut from the app's memory to its stdio.
//!
//! wasi-libc makes four host calls to answer a line, and Wasmtime spends more on
//! lending it the stream for each than the kernel does on the line. So once a
//! handle has been seen to lead to stdio, its number is enough.

use std::future::{poll_fn, ready};
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};
use std::task::Poll;

use wasmtime::component::__internal::{CanonicalAbiInfo, InstanceType, InterfaceType, LiftContext};
use wasmtime::component::{ComponentType, Lift, Linker, Resource, ResourceTable, WasmList};
use wasmtime::{Result, StoreContextMut, ValRaw};
use wasmtime_wasi::WasiView;
use wasmtime_wasi::p2::bindings::io::streams::{
    self, Host as _, HostInputStream, HostOutputStream,
};
use wasmtime_wasi::p2::{DynInputStream, DynOutputStream, StreamResult};

use crate::{Host, stdio};

/// The app's handle for each of descriptors 0 to 2. No handle is 0.
static HANDLES: [AtomicU32; 3] = [const { AtomicU32::new(0) }; 3];

/// The descriptor that the call in hand has reached, if any.
static REACHED: AtomicUsize = AtomicUsize::new(usize::MAX);

/// The streams of stdio call this when they are used.
pub fn reached(fd: i32) {
    REACHED.store(fd as usize, Relaxed);
}

/// And this when they are dropped, as the handle may then come to mean another.
pub fn dropped(fd: i32) {
    HANDLES[fd as usize].store(0, Relaxed);
}

/// Makes the `call` of Wasmtime's own, and sees where `handle` leads.
async fn learn<T>(handle: u32, call: impl Future<Output = T>) -> T {
    REACHED.store(usize::MAX, Relaxed);
    let result = call.await;
    if let Some(known) = HANDLES.get(REACHED.load(Relaxed)) {
        known.store(handle, Relaxed);
    }
    result
}

/// A `borrow` of a stream that can be stdio's descriptors `FIRST` to `LAST`.
enum Stream<T: 'static, const FIRST: usize, const LAST: usize> {
    Stdio(i32),
    Other(Resource<T>, u32),
}

type In = Stream<DynInputStream, 0, 0>;
type Out = Stream<DynOutputStream, 1, 2>;

// SAFETY: in all that Wasmtime relies on, this is `Resource<T>`.
unsafe impl<T, const FIRST: usize, const LAST: usize> ComponentType for Stream<T, FIRST, LAST> {
    type Lower = ValRaw;
    const ABI: CanonicalAbiInfo = Resource::<T>::ABI;
    const MAY_REQUIRE_REALLOC: bool = false;

    fn typecheck(ty: &InterfaceType, types: &InstanceType) -> Result<()> {
        Resource::<T>::typecheck(ty, types)
    }
}

// SAFETY: likewise. Not lending is sound, as the app cannot run during the call.
unsafe impl<T, const FIRST: usize, const LAST: usize> Lift for Stream<T, FIRST, LAST> {
    #[inline]
    fn linear_lift_from_flat(cx: &mut LiftContext, ty: InterfaceType, raw: &ValRaw) -> Result<Self> {
        let handle = raw.get_u32();
        let known = (FIRST..LAST + 1).find(|&fd| HANDLES[fd].load(Relaxed) == handle);
        match known {
            Some(fd) if handle != 0 && matches!(ty, InterfaceType::Borrow(_)) => {
                Ok(Self::Stdio(fd as i32))
            }
            _ => Ok(Self::Other(Resource::linear_lift_from_flat(cx, ty, raw)?, handle)),
        }
    }

    fn linear_lift_from_memory(cx: &mut LiftContext, ty: InterfaceType, raw: &[u8]) -> Result<Self> {
        Ok(Self::Other(Resource::linear_lift_from_memory(cx, ty, raw)?, 0))
    }
}

type Store<'a> = StoreContextMut<'a, Host>;
type Answer<T> = Result<(Result<T, streams::StreamError>,)>;
type Later<'a, T> = Box<dyn Future<Output = Answer<T>> + Send + 'a>;

fn table<'a>(store: &'a mut Store) -> &'a mut ResourceTable {
    store.data_mut().ctx().table
}

#[inline]
fn answer<T>(store: &mut Store, result: StreamResult<T>) -> Answer<T> {
    Ok((match result {
        Ok(value) => Ok(value),
        Err(error) => Err(table(store).convert_stream_error(error)?),
    },))
}

/// Has no size, and so needs no allocation.
fn done<'a>() -> Later<'a, ()> {
    Box::new(poll_fn(|_| Poll::Ready(Ok((Ok(()),)))))
}

fn check_write(mut store: Store, (stream,): (Out,)) -> Answer<u64> {
    let result = match stream {
        Stream::Stdio(_) => Ok(stdio::CHUNK as u64),
        Stream::Other(stream, _) => table(&mut store).check_write(stream),
    };
    answer(&mut store, result)
}

fn write(mut store: Store, (stream, bytes): (Out, WasmList<u8>)) -> Answer<()> {
    let bytes = bytes.as_le_slice(&store);
    let result = match stream {
        Stream::Stdio(fd) => stdio::write(fd, bytes),
        Stream::Other(stream, _) => {
            let bytes = bytes.to_vec();
            table(&mut store).write(stream, bytes)
        }
    };
    answer(&mut store, result)
}

fn blocking_flush(mut store: Store, (stream,): (Out,)) -> Later<()> {
    let Stream::Other(stream, handle) = stream else { return done() };
    Box::new(async move {
        let result = learn(handle, table(&mut store).blocking_flush(stream)).await;
        answer(&mut store, result)
    })
}

fn blocking_write(mut store: Store, (stream, bytes): (Out, WasmList<u8>)) -> Later<()> {
    let bytes = bytes.as_le_slice(&store);
    match stream {
        Stream::Stdio(fd) => match stdio::write(fd, bytes) {
            Ok(()) => done(),
            failed => Box::new(ready(answer(&mut store, failed))),
        },
        Stream::Other(stream, handle) => {
            let bytes = bytes.to_vec();
            Box::new(async move {
                let call = table(&mut store).blocking_write_and_flush(stream, bytes);
                let result = learn(handle, call).await;
                answer(&mut store, result)
            })
        }
    }
}

fn blocking_read(mut store: Store, (stream, len): (In, u64)) -> Later<Vec<u8>> {
    Box::new(async move {
        let result = match stream {
            Stream::Stdio(_) => store.data_mut().input.wait_and_take(len as usize).await,
            Stream::Other(stream, handle) => {
                learn(handle, table(&mut store).blocking_read(stream, len)).await
            }
        };
        answer(&mut store, result)
    })
}

/// Whether any code runs in a component inside this one. Then there are several
/// tables of handles, and a number alone says nothing.
pub fn is_composed(wasm: &[u8]) -> bool {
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

pub fn add_to_linker(linker: &mut Linker<Host>, composed: bool) -> Result<()> {
    wasmtime_wasi::p2::add_to_linker_async(linker)?;
    if composed {
        return Ok(());
    }
    let mut streams = linker.allow_shadowing(true).instance("wasi:io/streams@0.2.12")?;
    streams.func_wrap("[method]output-stream.check-write", check_write)?;
    streams.func_wrap("[method]output-stream.write", write)?;
    streams.func_wrap_async("[method]output-stream.blocking-flush", blocking_flush)?;
    streams.func_wrap_async("[method]output-stream.blocking-write-and-flush", blocking_write)?;
    streams.func_wrap_async("[method]input-stream.blocking-read", blocking_read)
}
