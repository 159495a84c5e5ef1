//! HTTP on one connection, up to its end or its upgrade to a WebSocket.

use std::cell::Cell;
use std::convert::Infallible;
use std::pin::Pin;
use std::rc::Rc;

use async_tungstenite::tungstenite::handshake::server::create_response_with_body;
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full};
use hyper::StatusCode;
use hyper::body::{Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use smol::io::{AsyncRead, AsyncWrite};
use smol_hyper::rt::FuturesIo;

use super::Caller;
use super::websocket::WebSocket;

const LARGEST_HEAD: usize = 16 << 10;

pub trait Stream: AsyncRead + AsyncWrite + Unpin + Send {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send> Stream for T {}

pub type Request = hyper::Request<Incoming>;
pub type Body = UnsyncBoxBody<Bytes, Infallible>;
pub type Response = hyper::Response<Body>;
type Conversation = Box<dyn FnOnce(WebSocket) -> Pin<Box<dyn Future<Output = ()>>>>;

pub trait Routes: Clone + 'static {
    fn route(&self, request: &mut Request, caller: &Rc<Caller>) -> impl Future<Output = Reply>;
}

pub enum Reply {
    Http(Response),
    WebSocket { largest_message: usize, talk: Conversation },
}

impl Reply {
    pub fn status(status: StatusCode) -> Self {
        Self::Http(plain(status))
    }

    pub fn websocket<Talk: Future<Output = ()> + 'static>(
        largest_message: usize,
        talk: impl FnOnce(WebSocket) -> Talk + 'static,
    ) -> Self {
        Self::WebSocket { largest_message, talk: Box::new(|socket| Box::pin(talk(socket))) }
    }
}

fn plain(status: StatusCode) -> Response {
    let mut response = Response::new(Full::from(format!("{status}\n")).boxed_unsync());
    *response.status_mut() = status;
    response
}

pub(super) async fn serve(stream: Box<dyn Stream>, caller: Rc<Caller>, routes: impl Routes) {
    let upgrade = Cell::new(None);
    let service = service_fn(|mut request: Request| {
        let (routes, caller, upgrade) = (&routes, &caller, &upgrade);
        async move {
            Ok::<_, Infallible>(match routes.route(&mut request, caller).await {
                Reply::Http(response) => response,
                Reply::WebSocket { largest_message, talk } => {
                    match create_response_with_body(&request, Body::default) {
                        Ok(response) => {
                            upgrade.set(Some((hyper::upgrade::on(request), largest_message, talk)));
                            response
                        }
                        Err(_) => plain(StatusCode::BAD_REQUEST),
                    }
                }
            })
        }
    });
    let mut server = http1::Builder::new();
    // The lobby limits the time for headers.
    server.max_buf_size(LARGEST_HEAD).header_read_timeout(None);
    let served = Box::pin(server.serve_connection(FuturesIo::new(stream), service).with_upgrades()).await;

    if let (Ok(()), Some((upgraded, largest_message, talk))) = (served, upgrade.take())
        && let Ok(Ok(parts)) = upgraded.await.map(|upgraded| upgraded.downcast::<FuturesIo<Box<dyn Stream>>>())
    {
        let (stream, unread) = (parts.io.into_inner(), parts.read_buf.to_vec());
        drop(parts.read_buf);
        talk(WebSocket::over(stream, unread, largest_message).await).await;
    }
}
