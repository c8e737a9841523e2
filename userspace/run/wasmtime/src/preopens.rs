// SPDX-License-Identifier: MIT
//! Granted folders that follow the host.
//!
//! Wasmtime keeps one descriptor for each, which would pin a disk and miss a later mount. So that
//! descriptor is a placeholder. For the length of each call that uses it, it is replaced by the
//! folder that C finds at the path just then. A call that is not wrapped here finds no folder.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::sync::Arc;

use wasmtime::component::{self, Resource, ResourceTable};
use wasmtime::{Caller, Linker, Result, StoreContextMut};
use wasmtime_wasi::filesystem::{Descriptor, WasiFilesystemView};
use wasmtime_wasi::p1::types::{Oflags, Rights};
use wasmtime_wasi::p1::{WasiP1Ctx, wasi_snapshot_preview1 as stock};
use wasmtime_wasi::p2::bindings::filesystem::preopens::Host as _;
use wasmtime_wasi::p2::bindings::filesystem::types::{DescriptorFlags, HostDescriptor, OpenFlags};

use crate::preview1::{MODULE, call_stock, errno};
use crate::{Host, ffi};

/// Preview 1 numbers the folders from here.
const FIRST_FD: i32 = 3;

struct Folder {
    descriptor: Arc<File>,
    placeholder: Arc<File>,
    /// Its number in Preview 1, until the app closes it.
    fd: Option<i32>,
}

/// In the order of C's list.
#[derive(Default)]
pub struct Preopens(Vec<Folder>);

fn replace(descriptor: &File, with: &impl AsRawFd) -> io::Result<()> {
    // SAFETY: both are open, and `descriptor` stays so.
    match unsafe { libc::dup3(with.as_raw_fd(), descriptor.as_raw_fd(), libc::O_CLOEXEC) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// A descriptor that leads to its folder until this is dropped.
struct Attached {
    descriptor: Arc<File>,
    placeholder: Arc<File>,
}

impl Drop for Attached {
    fn drop(&mut self) {
        drop(replace(&self.descriptor, &self.placeholder));
    }
}

impl Preopens {
    /// Takes over the folders of `wasi`, wherever they lead now.
    pub fn new(wasi: &mut WasiP1Ctx) -> Result<Self> {
        let mut filesystem = wasi.filesystem();
        let dirs = filesystem.get_directories()?;
        if dirs.is_empty() {
            return Ok(Self::default());
        }
        let placeholder = Arc::new(File::open("/dev/null")?);
        let mut folders = Vec::new();
        for (fd, (resource, _)) in (FIRST_FD..).zip(dirs) {
            if let Descriptor::Dir(dir) = filesystem.table.delete(resource)? {
                replace(&dir.dir, &placeholder)?;
                let placeholder = placeholder.clone();
                folders.push(Folder { descriptor: dir.dir, placeholder, fd: Some(fd) });
            }
        }
        Ok(Self(folders))
    }

    /// Preview 1 has closed `from`, or has moved it over `to`.
    pub fn renumber(&mut self, from: i32, to: Option<i32>) {
        for folder in &mut self.0 {
            if folder.fd == Some(from) {
                folder.fd = to;
            } else if folder.fd == to {
                folder.fd = None;
            }
        }
    }

    fn attach(&self, writes: bool, is_used: impl Fn(&Folder) -> bool) -> io::Result<Vec<Attached>> {
        let used = self.0.iter().enumerate().filter(|(_, folder)| is_used(folder));
        used.map(|(index, Folder { descriptor, placeholder, .. })| {
            replace(descriptor, &ffi::open_folder(index, writes)?)?;
            Ok(Attached { descriptor: descriptor.clone(), placeholder: placeholder.clone() })
        })
        .collect()
    }

    fn attach_fds(&self, fds: &[i32], writes: bool) -> io::Result<Vec<Attached>> {
        self.attach(writes, |folder| folder.fd.is_some_and(|fd| fds.contains(&fd)))
    }

    fn attach_handles(
        &self,
        table: &ResourceTable,
        handles: &[&Resource<Descriptor>],
        writes: bool,
    ) -> io::Result<Vec<Attached>> {
        self.attach(writes, |folder| {
            handles.iter().any(|handle| {
                matches!(table.get(handle),
                    Ok(Descriptor::Dir(dir)) if Arc::ptr_eq(&dir.dir, &folder.descriptor))
            })
        })
    }
}

const READS: bool = false;
const WRITES: bool = true;

fn module_opens_to_write(open_flags: i32, rights: i64) -> bool {
    open_flags & i32::from((Oflags::CREAT | Oflags::TRUNC).bits()) != 0
        || rights as u64 & Rights::FD_WRITE.bits() != 0
}

fn component_opens_to_write(open_flags: OpenFlags, flags: DescriptorFlags) -> bool {
    open_flags.intersects(OpenFlags::CREATE | OpenFlags::TRUNCATE)
        || flags.contains(DescriptorFlags::WRITE)
}

/// Wraps each call of Preview 1 that can reach a folder, through the arguments in brackets.
/// After those comes whether it writes there.
pub fn add_to_module_linker(linker: &mut Linker<Host>) -> Result<()> {
    macro_rules! wrap {
        ($($name:ident($($arg:ident),*) [$($fd:ident),*] $writes:expr;)*) => {$(
            linker.func_wrap(MODULE, stringify!($name), |mut caller: Caller<Host>, $($arg),*| {
                match caller.data().preopens.attach_fds(&[$($fd),*], $writes) {
                    Ok(_attached) => call_stock(&mut caller, async |wasi, memory| {
                        stock::$name(wasi, memory, $($arg),*).await
                    }),
                    Err(error) => Ok(errno(&error) as i32),
                }
            })?;
        )*};
    }
    wrap! {
        fd_datasync(fd) [fd] READS;
        fd_filestat_get(fd, out) [fd] READS;
        fd_filestat_set_times(fd, accessed, modified, which) [fd] WRITES;
        fd_readdir(fd, buf, size, cookie, out) [fd] READS;
        fd_sync(fd) [fd] READS;
        path_create_directory(fd, path, len) [fd] WRITES;
        path_filestat_get(fd, flags, path, len, out) [fd] READS;
        path_filestat_set_times(fd, flags, path, len, accessed, modified, which) [fd] WRITES;
        path_link(fd, flags, path, len, to_fd, to_path, to_len) [fd, to_fd] WRITES;
        path_open(fd, flags, path, len, open_flags, rights, inherited, fd_flags, out) [fd]
            module_opens_to_write(open_flags, rights);
        path_readlink(fd, path, len, buf, size, out) [fd] READS;
        path_remove_directory(fd, path, len) [fd] WRITES;
        path_rename(fd, path, len, to_fd, to_path, to_len) [fd, to_fd] WRITES;
        path_symlink(target, target_len, fd, path, len) [fd] WRITES;
        path_unlink_file(fd, path, len) [fd] WRITES;
    }
    Ok(())
}

/// The same for Preview 2.
pub fn add_to_component_linker(linker: &mut component::Linker<Host>) -> Result<()> {
    type Store<'a> = StoreContextMut<'a, Host>;

    let mut types = linker.allow_shadowing(true).instance("wasi:filesystem/types@0.2.12")?;
    macro_rules! wrap {
        ($($name:ident($($arg:ident),*) [$($handle:ident),*] $writes:expr;)*) => {$(
            let name = format!("[method]descriptor.{}", stringify!($name).replace('_', "-"));
            types.func_wrap_async(&name, |mut store: Store, ($($arg,)*)| Box::new(async move {
                let Host { wasi, preopens, .. } = store.data_mut();
                let mut filesystem = wasi.filesystem();
                let attached = preopens.attach_handles(filesystem.table, &[$(&$handle),*], $writes);
                let result = match attached {
                    Ok(_attached) => HostDescriptor::$name(&mut filesystem, $($arg),*).await,
                    Err(error) => Err(error.into()),
                };
                crate::preview2::split_trap(result)
            }))?;
        )*};
    }
    wrap! {
        create_directory_at(dir, path) [dir] WRITES;
        link_at(dir, flags, path, to_dir, to_path) [dir, to_dir] WRITES;
        metadata_hash(dir) [dir] READS;
        metadata_hash_at(dir, flags, path) [dir] READS;
        open_at(dir, flags, path, open_flags, descriptor_flags) [dir]
            component_opens_to_write(open_flags, descriptor_flags);
        read_directory(dir) [dir] READS;
        readlink_at(dir, path) [dir] READS;
        remove_directory_at(dir, path) [dir] WRITES;
        rename_at(dir, path, to_dir, to_path) [dir, to_dir] WRITES;
        set_times(dir, accessed, modified) [dir] WRITES;
        set_times_at(dir, flags, path, accessed, modified) [dir] WRITES;
        stat(dir) [dir] READS;
        stat_at(dir, flags, path) [dir] READS;
        symlink_at(dir, target, path) [dir] WRITES;
        sync(dir) [dir] READS;
        sync_data(dir) [dir] READS;
        unlink_file_at(dir, path) [dir] WRITES;
    }
    // It has no way to fail, and a folder that is gone is the same as no other.
    types.func_wrap_async("[method]descriptor.is-same-object", |mut store: Store, (one, other)| {
        Box::new(async move {
            let Host { wasi, preopens, .. } = store.data_mut();
            let mut filesystem = wasi.filesystem();
            match preopens.attach_handles(filesystem.table, &[&one, &other], READS) {
                Ok(_attached) => Ok((filesystem.is_same_object(one, other).await?,)),
                Err(_) => Ok((false,)),
            }
        })
    })
}
