// SPDX-License-Identifier: MIT
//! Steps in between a component and the host functions that it imports.
//!
//! A component calls each through a *lowering*, which is a function pointer in its instance. The
//! function that Wasmtime puts there spends some 600 instructions before and after the call itself.
//! Ours can answer a call, or pass it on to that one. The compiled code stays as it is, and so does
//! its check that the component may call out.
//!
//! All of this is built on items that Wasmtime hides from its documentation. Their signatures are
//! checked by the compiler, except for `Entry` and the start of `ComponentArtifacts`.

use std::ffi::c_void;
use std::mem::transmute;
use std::ptr::NonNull;

use environ::component::{
    CanonicalOptionsDataModel, CompiledComponentInfo, GlobalInitializer, LoweredIndex,
    OptionsIndex, TypeComponentIndex,
};
use environ::object::read::elf::ElfFile64;
use environ::object::{Endianness, Object, ObjectSection};
use wasmtime::component::__internal::{LowerContext, wasmtime_environ as environ};
use wasmtime::component::{Component, Instance};
use wasmtime::{AsContextMut, Result, Store, ValRaw, format_err};

use crate::Host;

type Context<'a> = LowerContext<'a, Host>;

/// Tells where a memory is now, and how large.
type Extent = Box<dyn Fn() -> NonNull<[u8]>>;

/// Wasmtime's `VMLoweringCallee`. It returns false once it has recorded a trap.
type Entry = unsafe extern "C" fn(
    vmctx: *mut c_void,
    data: *mut u8,
    ty: u32,
    options: u32,
    values: *mut ValRaw,
    count: usize,
) -> bool;

/// A component has a lowering for each place at which it takes in a host function.
#[derive(Clone, Copy)]
pub struct Lowering(LoweredIndex);

/// Wasmtime does not show its own copy, so this reads it from the compiled code once more.
fn read_info(component: &Component) -> Option<CompiledComponentInfo> {
    let range = component.image_range();
    // SAFETY: the image is mapped, and read-only, for as long as the component lives.
    let image =
        unsafe { std::slice::from_raw_parts(range.start, range.end.addr() - range.start.addr()) };
    let file = ElfFile64::<Endianness>::parse(image).ok()?;
    let artifacts = file.section_by_name(environ::obj::ELF_WASMTIME_INFO)?.data().ok()?;
    // These are the first two fields of `ComponentArtifacts`. The rest are large.
    let (_, info): (TypeComponentIndex, _) = postcard::from_bytes(artifacts).ok()?;
    Some(info)
}

/// The lowerings for which `pick` has a value, given the names of the interface and the function.
pub fn find<T>(
    component: &Component,
    pick: impl Fn(&str, &str) -> Option<T>,
) -> Result<Vec<(Lowering, T)>> {
    let info = read_info(component).ok_or_else(|| format_err!("its imports cannot be listed"))?;
    let info = info.component;
    let found = info.initializers.iter().filter_map(|initializer| {
        let GlobalInitializer::LowerImport { index, import } = initializer else { return None };
        let (interface, path) = &info.imports[*import];
        let [function] = path.as_slice() else { return None };
        Some((Lowering(*index), pick(&info.import_types[*interface].0, function)?))
    });
    Ok(found.collect())
}

/// What a lowering led to, and what is needed to answer in its place.
struct Target {
    entry: Entry,
    data: *mut u8,
    store: NonNull<Store<Host>>,
    instance: Instance,
    /// The options of the last call, and their memory, which is slow to look up.
    memory: Option<(u32, Extent)>,
}

/// A call from the component, which waits for its answer.
pub struct Call<'a> {
    target: &'a mut Target,
    vmctx: *mut c_void,
    ty: u32,
    options: u32,
    values: &'a mut [ValRaw],
}

/// Only `Call` makes one, so a handler cannot claim a trap that Wasmtime has not recorded.
pub struct Handled(bool);

impl Call<'_> {
    /// The arguments as core WebAssembly has them. The last says where the result is to go.
    #[inline]
    pub fn arguments(&self) -> &[ValRaw] {
        self.values
    }

    #[inline]
    fn context(&mut self) -> Context<'_> {
        // SAFETY: the store's other user is the run of the app, which is suspended in this call.
        // Wasmtime makes the context of a host call from a pointer in the same way.
        let store = unsafe { &mut *self.target.store.as_ptr() }.as_context_mut();
        Context::new(store, OptionsIndex::from_u32(self.options), self.target.instance)
    }

    #[cold]
    fn find_memory(&mut self) {
        let context = self.context();
        let definition = match context.options().data_model {
            CanonicalOptionsDataModel::LinearMemory(options) => options.memory,
            CanonicalOptionsDataModel::Gc {} => None,
        };
        let definition = definition.map(|index| context.instance().runtime_memory(index));
        let extent = move || {
            // SAFETY: the definition stays in place for as long as the store lives.
            let Some(memory) = definition.map(|memory| unsafe { memory.as_ref() }) else {
                return NonNull::slice_from_raw_parts(NonNull::dangling(), 0);
            };
            NonNull::slice_from_raw_parts(memory.base.as_non_null(), memory.current_length())
        };
        self.target.memory = Some((self.options, Box::new(extent)));
    }

    /// The memory that the component has named for this call, at its present size.
    #[inline]
    pub fn memory(&mut self) -> &mut [u8] {
        loop {
            match &self.target.memory {
                // SAFETY: the memory is not shared, and the app can run only in `allocate` and
                // after the call, both of which end this borrow.
                Some((options, extent)) if *options == self.options => {
                    return unsafe { extent().as_mut() };
                }
                _ => self.find_memory(),
            }
        }
    }

    /// Has the component allocate `len` bytes, and checks that they lie in its memory.
    #[inline]
    pub fn allocate(&mut self, len: usize) -> Result<usize> {
        self.context().realloc(0, 0, 1, len)
    }

    /// Ends a call whose result has been stored.
    pub fn answered(self) -> Handled {
        Handled(true)
    }

    /// Leaves the call to Wasmtime.
    pub fn pass_on(self) -> Handled {
        let Self { target, vmctx, ty, options, values } = self;
        // SAFETY: these are the arguments that it would have got from the compiled code.
        Handled(unsafe {
            (target.entry)(vmctx, target.data, ty, options, values.as_mut_ptr(), values.len())
        })
    }
}

unsafe extern "C" fn enter<F: FnMut(Call) -> Handled>(
    vmctx: *mut c_void,
    data: *mut u8,
    ty: u32,
    options: u32,
    values: *mut ValRaw,
    count: usize,
) -> bool {
    // SAFETY: `intercept` has leaked this pair. No second call can be under way, since all that
    // the component may run during this one is its allocator, which may not call out.
    let (target, handler) = unsafe { &mut *data.cast::<(Target, F)>() };
    // SAFETY: the compiled code passes that many. A method has no more results than arguments,
    // so each of them is an argument.
    let values = unsafe { std::slice::from_raw_parts_mut(values, count) };
    handler(Call { target, vmctx, ty, options, values }).0
}

/// Gives all further calls through `lowering` to `handler`.
///
/// # Safety
/// `lowering` must be of a method that the component of `instance` imports. The store must stay
/// where it is, and while the app runs, there must be no reference to it but a `StoreContextMut`.
pub unsafe fn intercept<F: FnMut(Call) -> Handled + 'static>(
    store: NonNull<Store<Host>>,
    instance: Instance,
    Lowering(index): Lowering,
    handler: F,
) {
    // SAFETY: the caller vouches for the store.
    let context = unsafe { &mut *store.as_ptr() }.as_context_mut();
    // The options are not looked at.
    let mut context = Context::new(context, OptionsIndex::from_u32(0), instance);
    let mut lowering = context.instance().lowering(index);
    // SAFETY: that is the type which Wasmtime keeps there.
    let entry = unsafe { transmute::<*mut (), Entry>(lowering.callee.as_ptr().cast()) };
    let target = Target { entry, data: lowering.data.as_ptr(), store, instance, memory: None };
    let ours: Entry = enter::<F>;
    lowering.callee = NonNull::new(ours as *mut _).expect("a function has an address").into();
    lowering.data = NonNull::from(Box::leak(Box::new((target, handler)))).cast::<u8>().into();
    context.instance_mut().set_lowering(index, lowering);
}
