// SPDX-License-Identifier: MIT
//! Cheaper ways across the canonical ABI for the calls in `preview2.rs`.
//!
//! Wasmtime spends more on lending a stream to a host call than the kernel does
//! on a line. So once a handle has been seen to lead to stdio, its number is
//! enough. This builds on traits that Wasmtime hides from its documentation, and
//! leaves every case but the common one to their usual implementation.

use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use wasmtime::component::__internal::{
    CanonicalAbiInfo, InstanceType, InterfaceType, LiftContext, LowerContext,
};
use wasmtime::component::{ComponentNamedList, ComponentType, Lift, Lower, Resource};
use wasmtime::{Result, ValRaw};
use wasmtime_wasi::p2::bindings::io::streams::StreamError;
use wasmtime_wasi::p2::{DynInputStream, DynOutputStream};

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
pub async fn learn<T>(handle: u32, call: impl Future<Output = T>) -> T {
    REACHED.store(usize::MAX, Relaxed);
    let result = call.await;
    if let Some(known) = HANDLES.get(REACHED.load(Relaxed)) {
        known.store(handle, Relaxed);
    }
    result
}

/// A `borrow` of a stream that can be stdio's descriptors `FIRST` to `LAST`.
pub enum Stream<T: 'static, const FIRST: usize, const LAST: usize> {
    Stdio(i32),
    Other(Resource<T>, u32),
}

pub type In = Stream<DynInputStream, 0, 0>;
pub type Out = Stream<DynOutputStream, 1, 2>;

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
    fn linear_lift_from_flat(
        cx: &mut LiftContext,
        ty: InterfaceType,
        raw: &ValRaw,
    ) -> Result<Self> {
        let handle = raw.get_u32();
        let known = (FIRST..LAST + 1).find(|&fd| HANDLES[fd].load(Relaxed) == handle);
        match known {
            Some(fd) if handle != 0 && matches!(ty, InterfaceType::Borrow(_)) => {
                Ok(Self::Stdio(fd as i32))
            }
            _ => Ok(Self::Other(Resource::linear_lift_from_flat(cx, ty, raw)?, handle)),
        }
    }

    fn linear_lift_from_memory(
        cx: &mut LiftContext,
        ty: InterfaceType,
        raw: &[u8],
    ) -> Result<Self> {
        Ok(Self::Other(Resource::linear_lift_from_memory(cx, ty, raw)?, 0))
    }
}

type Usual<T> = (Result<T, StreamError>,);

/// The results of a call that returns `result<T, stream-error>`.
pub struct Reply<T>(pub Usual<T>);

pub trait Payload: Lower {
    /// Stores `ok(self)` at `at`, for which Wasmtime has checked that there is room.
    fn store_ok<U>(&self, cx: &mut LowerContext<U>, at: usize) -> Result<()>;
}

impl Payload for () {
    fn store_ok<U>(&self, cx: &mut LowerContext<U>, at: usize) -> Result<()> {
        *cx.get(at) = [0];
        Ok(())
    }
}

impl Payload for u64 {
    fn store_ok<U>(&self, cx: &mut LowerContext<U>, at: usize) -> Result<()> {
        *cx.get(at) = (u128::from(*self) << 64).to_le_bytes();
        Ok(())
    }
}

impl Payload for &[u8] {
    fn store_ok<U>(&self, cx: &mut LowerContext<U>, at: usize) -> Result<()> {
        let list = cx.realloc(0, 0, 1, self.len())?;
        let memory = cx.as_slice_mut();
        memory[list..][..self.len()].copy_from_slice(self);
        let words = [0, list as u32, self.len() as u32].map(u32::to_le_bytes);
        memory[at..][..12].copy_from_slice(words.as_flattened());
        Ok(())
    }
}

// SAFETY: in all that Wasmtime relies on, this is `Usual<T>`.
unsafe impl<T: Payload> ComponentNamedList for Reply<T> {}

// SAFETY: likewise.
unsafe impl<T: Payload> ComponentType for Reply<T> {
    type Lower = <Usual<T> as ComponentType>::Lower;
    const ABI: CanonicalAbiInfo = Usual::<T>::ABI;
    const MAY_REQUIRE_REALLOC: bool = Usual::<T>::MAY_REQUIRE_REALLOC;

    fn typecheck(ty: &InterfaceType, types: &InstanceType) -> Result<()> {
        Usual::<T>::typecheck(ty, types)
    }
}

// SAFETY: likewise.
unsafe impl<T: Payload> Lower for Reply<T> {
    fn linear_lower_to_flat<U>(
        &self,
        cx: &mut LowerContext<U>,
        ty: InterfaceType,
        out: &mut MaybeUninit<Self::Lower>,
    ) -> Result<()> {
        self.0.linear_lower_to_flat(cx, ty, out)
    }

    #[inline]
    fn linear_lower_to_memory<U>(
        &self,
        cx: &mut LowerContext<U>,
        ty: InterfaceType,
        at: usize,
    ) -> Result<()> {
        match &self.0 {
            (Ok(payload),) => payload.store_ok(cx, at),
            failed => failed.linear_lower_to_memory(cx, ty, at),
        }
    }
}
