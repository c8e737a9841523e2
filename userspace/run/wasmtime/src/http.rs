// SPDX-License-Identifier: MIT
//! Outgoing `wasi:http`. Wasmtime's own client trusts a list of roots that is
//! compiled in; this one trusts the system's, where a site can add its own.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use http_body_util::{BodyExt, StreamBody};
use hyper::body::Incoming;
use hyper::client::conn::http1;
use hyper::http::uri::{Scheme, Uri};
use hyper::{Request, Response};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::crypto::ring;
use tokio_rustls::rustls::pki_types::ServerName;
use tokio_rustls::rustls::{ClientConfig, RootCertStore};
use wasmtime_wasi::WasiView;
use wasmtime_wasi_http::io::TokioIo;
use wasmtime_wasi_http::{
    Error, RequestOptions, WasiBody, WasiHttpCtx, WasiHttpCtxView, WasiHttpHooks, WasiHttpView,
};

use crate::{Host, ffi};

/// For each step that the app has set no time for.
const PATIENCE: Duration = Duration::from_secs(600);

type Task<T> = Box<dyn Future<Output = Result<T, Error>> + Send>;

trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

static TLS: LazyLock<TlsConnector> = LazyLock::new(|| {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    #[expect(
        deprecated,
        reason = "it lacks post-quantum key exchange, but builds with only a C compiler"
    )]
    let config = ClientConfig::builder_with_provider(ring::default_provider().into())
        .with_safe_default_protocol_versions()
        .expect("ring supports the default versions");
    Arc::new(config.with_root_certificates(roots).with_no_client_auth()).into()
});

async fn connect(uri: &Uri) -> Result<Box<dyn Stream>, Error> {
    let host = uri.host().ok_or(Error::HttpRequestUriInvalid)?.trim_matches(['[', ']']);
    if !ffi::may_reach(host) {
        ffi::refuse(ffi::Refusal::Http, host);
        return Err(Error::HttpRequestDenied);
    }
    let secure = uri.scheme() == Some(&Scheme::HTTPS);
    let port = uri.port_u16().unwrap_or(if secure { 443 } else { 80 });
    let tcp = TcpStream::connect((host, port)).await.map_err(Error::Connect)?;
    if !secure {
        return Ok(Box::new(tcp));
    }
    let name = ServerName::try_from(host.to_owned()).map_err(|_| Error::HttpRequestUriInvalid)?;
    Ok(Box::new(TLS.connect(name, tcp).await.map_err(Error::Tls)?))
}

fn with_timeout(body: Incoming, between_bytes: Duration) -> WasiBody {
    let frames = futures::stream::unfold(body, move |mut body| async move {
        let frame = match timeout(between_bytes, body.frame()).await {
            Ok(frame) => frame?.map_err(Error::from),
            Err(_) => Err(Error::ConnectionReadTimeout),
        };
        Some((frame, body))
    });
    StreamBody::new(futures::StreamExt::fuse(frames)).boxed_unsync()
}

async fn send(
    mut request: Request<WasiBody>,
    options: RequestOptions,
) -> Result<(Response<WasiBody>, Task<()>), Error> {
    let stream = timeout(options.connect_timeout.unwrap_or(PATIENCE), connect(request.uri()));
    let stream = stream.await.map_err(|_| Error::ConnectionTimeout)??;
    let (mut sender, connection) = http1::handshake(TokioIo::new(stream)).await?;
    let connection = wasmtime_wasi::runtime::spawn(connection);

    // The scheme and host belong in the request line only for a proxy.
    *request.uri_mut() = request.uri().path_and_query().cloned().map(Uri::from).unwrap_or_default();
    let first_byte = options.first_byte_timeout.unwrap_or(PATIENCE);
    let response = timeout(first_byte, sender.send_request(request)).await;
    let response = response.map_err(|_| Error::ConnectionReadTimeout)??;
    let between_bytes = options.between_bytes_timeout.unwrap_or(PATIENCE);
    Ok((
        response.map(|body| with_timeout(body, between_bytes)),
        Box::new(async move { Ok(connection.await?) }),
    ))
}

#[derive(Default)]
struct Client;

impl WasiHttpHooks for Client {
    fn send_request(
        &mut self,
        request: Request<WasiBody>,
        options: Option<RequestOptions>,
        _done: Task<()>,
    ) -> Task<(Response<WasiBody>, Task<()>)> {
        Box::new(send(request, options.unwrap_or_default()))
    }
}

#[derive(Default)]
pub struct Http {
    ctx: WasiHttpCtx,
    client: Client,
}

impl WasiHttpView for Host {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        let Http { ctx, client } = &mut self.http;
        WasiHttpCtxView { hooks: client, table: self.wasi.ctx().table, ctx }
    }
}
