// SPDX-License-Identifier: MIT
//! Wasmtime's sockets, with news for C of what the app does with them, and an exact poll.

use std::net::SocketAddr;

use bytes::Bytes;
use wasmtime::component::{Linker, Resource};
use wasmtime::{Result, StoreContextMut};
use wasmtime_wasi::async_trait;
use wasmtime_wasi::p2::bindings::sockets::network::ErrorCode;
use wasmtime_wasi::p2::bindings::sockets::tcp::HostTcpSocket;
use wasmtime_wasi::p2::bindings::sockets::tcp_create_socket::Host as _;
use wasmtime_wasi::p2::bindings::sockets::udp::HostUdpSocket;
use wasmtime_wasi::p2::bindings::sockets::udp_create_socket::Host as _;
use wasmtime_wasi::p2::pipe::ClosedInputStream;
use wasmtime_wasi::p2::{
    DynInputStream, InputStream, Pollable, SocketResult, StreamResult, TcpSocket, UdpSocket,
};
use wasmtime_wasi::sockets::WasiSocketsView;

use crate::Host;
use crate::ffi::{self, Refusal};
use crate::preview2::split_trap;

type Store<'a> = StoreContextMut<'a, Host>;

const READ_AHEAD: usize = 16 << 10;

/// Tokio calls a socket readable until a read has found it empty, so an app that polls and then
/// reads would hang. This stream is ready only once it holds something for the next read.
struct Receiver {
    socket: DynInputStream,
    /// Bytes, of which there is at least one, or the end, or an error.
    ahead: Option<StreamResult<Bytes>>,
}

#[async_trait]
impl Pollable for Receiver {
    async fn ready(&mut self) {
        while self.ahead.is_none() {
            self.socket.ready().await;
            let result = self.socket.read(READ_AHEAD);
            self.ahead = Some(result).filter(|result| !result.as_ref().is_ok_and(Bytes::is_empty));
        }
    }
}

#[async_trait]
impl InputStream for Receiver {
    fn read(&mut self, size: usize) -> StreamResult<Bytes> {
        let Some(ahead) = self.ahead.take() else { return self.socket.read(size) };
        let mut bytes = ahead?;
        if bytes.len() > size {
            self.ahead = Some(Ok(bytes.split_off(size)));
        }
        Ok(bytes)
    }

    async fn blocking_read(&mut self, size: usize) -> StreamResult<Bytes> {
        if self.ahead.is_none() && size > 0 {
            return self.socket.blocking_read(size).await;
        }
        self.ready().await;
        self.read(size)
    }

    async fn cancel(&mut self) {
        self.socket.cancel().await;
    }
}

fn make_exact(store: &mut Store, input: &Resource<DynInputStream>) -> Result<()> {
    let stream = store.data_mut().sockets().table.get_mut(input)?;
    let socket = std::mem::replace(stream, Box::new(ClosedInputStream));
    *stream = Box::new(Receiver { socket, ahead: None });
    Ok(())
}

/// Under the daemon, the system call filter stops an app before it can name an address.
fn explain<T>(created: SocketResult<T>, refusal: Refusal) -> Result<(Result<T, ErrorCode>,)> {
    let created = split_trap(created)?;
    if matches!(created, (Err(ErrorCode::AccessDenied),)) {
        ffi::refuse(refusal, "");
    }
    Ok(created)
}

fn again<T>(socket: &Resource<T>) -> Resource<T> {
    Resource::new_borrow(socket.rep())
}

fn add_tcp(linker: &mut Linker<Host>) -> Result<()> {
    type Socket = (Resource<TcpSocket>,);

    let mut create = linker.instance("wasi:sockets/tcp-create-socket@0.2.12")?;
    create.func_wrap("create-tcp-socket", |mut store: Store, (family,)| {
        explain(store.data_mut().sockets().create_tcp_socket(family), Refusal::Tcp)
    })?;

    let mut tcp = linker.instance("wasi:sockets/tcp@0.2.12")?;
    tcp.func_wrap("[method]tcp-socket.finish-listen", |mut store: Store, (socket,): Socket| {
        let mut sockets = store.data_mut().sockets();
        let result = sockets.finish_listen(again(&socket));
        if let (Ok(()), Ok(address)) = (&result, HostTcpSocket::local_address(&mut sockets, socket))
        {
            ffi::listens(SocketAddr::from(address).port());
        }
        split_trap(result)
    })?;
    tcp.func_wrap("[method]tcp-socket.finish-connect", |mut store: Store, (socket,): Socket| {
        let result = store.data_mut().sockets().finish_connect(socket);
        if let Ok((input, _)) = &result {
            make_exact(&mut store, input)?;
        }
        split_trap(result)
    })?;
    tcp.func_wrap("[method]tcp-socket.accept", |mut store: Store, (socket,): Socket| {
        let result = store.data_mut().sockets().accept(socket);
        if let Ok((_, input, _)) = &result {
            make_exact(&mut store, input)?;
        }
        split_trap(result)
    })
}

fn add_udp(linker: &mut Linker<Host>) -> Result<()> {
    type Socket = (Resource<UdpSocket>,);

    let mut create = linker.instance("wasi:sockets/udp-create-socket@0.2.12")?;
    create.func_wrap_async("create-udp-socket", |mut store: Store, (family,)| {
        Box::new(async move {
            explain(store.data_mut().sockets().create_udp_socket(family).await, Refusal::Udp)
        })
    })?;

    let mut udp = linker.instance("wasi:sockets/udp@0.2.12")?;
    udp.func_wrap("[method]udp-socket.finish-bind", |mut store: Store, (socket,): Socket| {
        let mut sockets = store.data_mut().sockets();
        let result = HostUdpSocket::finish_bind(&mut sockets, again(&socket));
        if let (Ok(()), Ok(address)) = (&result, HostUdpSocket::local_address(&mut sockets, socket))
        {
            ffi::listens(SocketAddr::from(address).port());
        }
        split_trap(result)
    })
}

pub fn add_to_linker(linker: &mut Linker<Host>) -> Result<()> {
    add_tcp(linker.allow_shadowing(true))?;
    add_udp(linker)
}
