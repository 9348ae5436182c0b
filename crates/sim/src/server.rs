//! Everything on one port.

use axum::serve::ListenerExt;
use futures_util::future::BoxFuture;
use tokio::net::TcpListener;

use crate::{Amazon, Sqs, SqsQueue, control};

/// Serves `amazon`, `sqs` and the control routes under `/_sim/` until the future is dropped.
///
/// Changes made through the control routes send their notifications to `notify`, in EventBridge envelopes.
pub fn serve(
    listener: TcpListener,
    amazon: Amazon,
    sqs: Sqs,
    notify: Option<SqsQueue>,
) -> BoxFuture<'static, std::io::Result<()>> {
    let router = amazon.router().merge(sqs.router()).merge(control::router(amazon, notify));
    let listener = listener.tap_io(|connection| {
        // This fails only on a connection that is already gone.
        let _ = connection.set_nodelay(true);
    });
    // Boxed, so that the server is compiled here and not in each caller.
    Box::pin(axum::serve(listener, router).into_future())
}
