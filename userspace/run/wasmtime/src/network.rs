// SPDX-License-Identifier: MIT
//! `wasi:sockets`, asking C about every name, address and port.

use std::collections::VecDeque;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Mutex};

use wasmtime::component::{Linker, Resource};
use wasmtime::{Result, StoreContextMut};
use wasmtime_wasi::WasiCtxBuilder;
use wasmtime_wasi::p2::SocketError;
use wasmtime_wasi::p2::bindings::sockets::ip_name_lookup::{
    Host as _, HostResolveAddressStream as _, ResolveAddressStream,
};
use wasmtime_wasi::p2::bindings::sockets::network::{self, ErrorCode, IpAddress};
use wasmtime_wasi::sockets::{SocketAddrUse, WasiSocketsView};

use crate::ffi::{Refusal, refuse};
use crate::preview2::split_trap;
use crate::{Host, ffi};

const RESOLVED_MAX: usize = 1024;

/// The latest addresses of names that the app may reach. It may reach those too.
#[derive(Clone, Default)]
pub struct Network(Arc<Mutex<VecDeque<IpAddr>>>);

impl Network {
    pub fn new(wasi: &mut WasiCtxBuilder) -> Self {
        let network = Self::default();
        let checker = network.clone();
        wasi.allow_tcp(true).allow_udp(true).allow_ip_name_lookup(true).socket_addr_check(
            move |address, purpose| Box::pin(std::future::ready(checker.allows(address, purpose))),
        );
        network
    }

    fn may_reach(&self, ip: IpAddr) -> bool {
        ffi::may_reach(&ip.to_string())
            || self.0.lock().is_ok_and(|resolved| resolved.contains(&ip))
    }

    fn allows(&self, address: SocketAddr, purpose: SocketAddrUse) -> bool {
        use SocketAddrUse::{TcpAccept, TcpBind, TcpListen, UdpBind, UdpReceive};

        let (ip, port) = (address.ip().to_canonical(), address.port());
        match purpose {
            // This alone carries no data: the connect or the listen that follows is checked.
            TcpBind if port == 0 => true,
            UdpBind if port == 0 => ffi::may_bind(port) || refuse(Refusal::Udp, ""),
            TcpBind | UdpBind => ffi::may_bind(port) || refuse(Refusal::Port, port),
            TcpListen if port != 0 && ffi::may_bind(port) => true,
            // The kernel has picked the port. That is how libraries make a pair of sockets,
            // and only those whom the app could call anyway can call it there.
            TcpListen if ip.is_loopback() => self.may_reach(ip) || refuse(Refusal::Loopback, ip),
            TcpListen => refuse(Refusal::AnyPort, ""),
            TcpAccept | UdpReceive => true,
            _ => self.may_reach(ip) || refuse(Refusal::Connect, ip),
        }
    }

    fn remember(&self, address: IpAddress) {
        let ip = match address {
            IpAddress::Ipv4(octets) => IpAddr::from(<[u8; 4]>::from(octets)),
            IpAddress::Ipv6(segments) => IpAddr::from(<[u16; 8]>::from(segments)),
        };
        if let Ok(mut resolved) = self.0.lock() {
            resolved.retain(|known| *known != ip);
            resolved.truncate(RESOLVED_MAX - 1);
            resolved.push_front(ip);
        }
    }
}

/// A look-up of any other name could carry data out, so it is refused too.
pub fn guard_lookups(linker: &mut Linker<Host>) -> Result<()> {
    type Store<'a> = StoreContextMut<'a, Host>;

    let mut lookup = linker.allow_shadowing(true).instance("wasi:sockets/ip-name-lookup@0.2.12")?;
    lookup.func_wrap(
        "resolve-addresses",
        |mut store: Store, (network, name): (Resource<network::Network>, String)| {
            if !ffi::may_reach(&name) {
                refuse(Refusal::Lookup, &name);
                return split_trap(Err(SocketError::from(ErrorCode::AccessDenied)));
            }
            split_trap(store.data_mut().sockets().resolve_addresses(network, name))
        },
    )?;
    lookup.func_wrap(
        "[method]resolve-address-stream.resolve-next-address",
        |mut store: Store, (stream,): (Resource<ResolveAddressStream>,)| {
            let next = store.data_mut().sockets().resolve_next_address(stream);
            if let Ok(Some(address)) = next {
                store.data().network.remember(address);
            }
            split_trap(next)
        },
    )
}
