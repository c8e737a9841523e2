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
use wasmtime_wasi::p1::{WasiP1Ctx, wasi_snapshot_preview1 as stock};
use wasmtime_wasi::p2::bindings::filesystem::preopens::Host as _;
use wasmtime_wasi::p2::bindings::filesystem::types::HostDescriptor;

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

    fn attach(&self, is_used: impl Fn(&Folder) -> bool) -> io::Result<Vec<Attached>> {
        let used = self.0.iter().enumerate().filter(|(_, folder)| is_used(folder));
        used.map(|(index, Folder { descriptor, placeholder, .. })| {
            replace(descriptor, &ffi::open_folder(index)?)?;
            Ok(Attached { descriptor: descriptor.clone(), placeholder: placeholder.clone() })
        })
        .collect()
    }

    fn attach_fds(&self, fds: &[i32]) -> io::Result<Vec<Attached>> {
        self.attach(|folder| folder.fd.is_some_and(|fd| fds.contains(&fd)))
    }

    fn attach_handles(
        &self,
        table: &ResourceTable,
        handles: &[&Resource<Descriptor>],
    ) -> io::Result<Vec<Attached>> {
        self.attach(|folder| {
            handles.iter().any(|handle| {
                matches!(table.get(handle),
                    Ok(Descriptor::Dir(dir)) if Arc::ptr_eq(&dir.dir, &folder.descriptor))
            })
        })
    }
}

/// Wraps each call of Preview 1 that can reach a folder, through the arguments in brackets.
pub fn add_to_module_linker(linker: &mut Linker<Host>) -> Result<()> {
    macro_rules! wrap {
        ($($name:ident($($arg:ident),*) [$($fd:ident),*];)*) => {$(
            linker.func_wrap(MODULE, stringify!($name), |mut caller: Caller<Host>, $($arg),*| {
                match caller.data().preopens.attach_fds(&[$($fd),*]) {
                    Ok(_attached) => call_stock(&mut caller, async |wasi, memory| {
                        stock::$name(wasi, memory, $($arg),*).await
                    }),
                    Err(error) => Ok(errno(&error) as i32),
                }
            })?;
        )*};
    }
    wrap! {
        fd_datasync(fd) [fd];
        fd_filestat_get(fd, out) [fd];
        fd_filestat_set_times(fd, accessed, modified, which) [fd];
        fd_readdir(fd, buf, size, cookie, out) [fd];
        fd_sync(fd) [fd];
        path_create_directory(fd, path, len) [fd];
        path_filestat_get(fd, flags, path, len, out) [fd];
        path_filestat_set_times(fd, flags, path, len, accessed, modified, which) [fd];
        path_link(fd, flags, path, len, to_fd, to_path, to_len) [fd, to_fd];
        path_open(fd, flags, path, len, open_flags, rights, inherited, fd_flags, out) [fd];
        path_readlink(fd, path, len, buf, size, out) [fd];
        path_remove_directory(fd, path, len) [fd];
        path_rename(fd, path, len, to_fd, to_path, to_len) [fd, to_fd];
        path_symlink(target, target_len, fd, path, len) [fd];
        path_unlink_file(fd, path, len) [fd];
    }
    Ok(())
}

/// The same for Preview 2.
pub fn add_to_component_linker(linker: &mut component::Linker<Host>) -> Result<()> {
    type Store<'a> = StoreContextMut<'a, Host>;

    let mut types = linker.allow_shadowing(true).instance("wasi:filesystem/types@0.2.12")?;
    macro_rules! wrap {
        ($($name:ident($($arg:ident),*) [$($handle:ident),*];)*) => {$(
            let name = format!("[method]descriptor.{}", stringify!($name).replace('_', "-"));
            types.func_wrap_async(&name, |mut store: Store, ($($arg,)*)| Box::new(async move {
                let Host { wasi, preopens, .. } = store.data_mut();
                let mut filesystem = wasi.filesystem();
                let result = match preopens.attach_handles(filesystem.table, &[$(&$handle),*]) {
                    Ok(_attached) => HostDescriptor::$name(&mut filesystem, $($arg),*).await,
                    Err(error) => Err(error.into()),
                };
                crate::preview2::split_trap(result)
            }))?;
        )*};
    }
    wrap! {
        create_directory_at(dir, path) [dir];
        link_at(dir, flags, path, to_dir, to_path) [dir, to_dir];
        metadata_hash(dir) [dir];
        metadata_hash_at(dir, flags, path) [dir];
        open_at(dir, flags, path, open_flags, descriptor_flags) [dir];
        read_directory(dir) [dir];
        readlink_at(dir, path) [dir];
        remove_directory_at(dir, path) [dir];
        rename_at(dir, path, to_dir, to_path) [dir, to_dir];
        set_times(dir, accessed, modified) [dir];
        set_times_at(dir, flags, path, accessed, modified) [dir];
        stat(dir) [dir];
        stat_at(dir, flags, path) [dir];
        symlink_at(dir, target, path) [dir];
        sync(dir) [dir];
        sync_data(dir) [dir];
        unlink_file_at(dir, path) [dir];
    }
    // It has no way to fail, and a folder that is gone is the same as no other.
    types.func_wrap_async("[method]descriptor.is-same-object", |mut store: Store, (one, other)| {
        Box::new(async move {
            let Host { wasi, preopens, .. } = store.data_mut();
            let mut filesystem = wasi.filesystem();
            match preopens.attach_handles(filesystem.table, &[&one, &other]) {
                Ok(_attached) => Ok((filesystem.is_same_object(one, other).await?,)),
                Err(_) => Ok((false,)),
            }
        })
    })
}
