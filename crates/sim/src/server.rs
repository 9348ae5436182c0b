//! Everything on one port.

use std::time::Duration;

use axum::serve::ListenerExt;
use futures_util::future::BoxFuture;
use tokio::net::TcpListener;

use crate::{Amazon, Sqs, SqsQueue, control};

/// How often the notifications that writes have caused are sent.
const SEND_EVERY: Duration = Duration::from_millis(50);

/// Serves `amazon`, `sqs` and the control routes under `/_sim/` until the future is dropped.
///
/// Writes, and changes made through the control routes, send their notifications to `notify`, in EventBridge
/// envelopes.
pub fn serve(
    listener: TcpListener,
    amazon: Amazon,
    sqs: Sqs,
    notify: Option<SqsQueue>,
) -> BoxFuture<'static, std::io::Result<()>> {
    let router = amazon.router().merge(sqs.router()).merge(control::router(amazon.clone(), notify.clone()));
    let listener = listener.tap_io(|connection| {
        // This fails only on a connection that is already gone.
        let _ = connection.set_nodelay(true);
    });
    // Boxed, so that the server is compiled here and not in each caller.
    Box::pin(async move {
        let serving = axum::serve(listener, router).into_future();
        let Some(queue) = notify else { return serving.await };
        tokio::select! {
            result = serving => result,
            never = announce_writes(amazon, queue) => never,
        }
    })
}

async fn announce_writes(amazon: Amazon, queue: SqsQueue) -> ! {
    loop {
        amazon.take_notifications().iter().for_each(|it| queue.send(it.envelope().to_string()));
        tokio::time::sleep(SEND_EVERY).await;
    }
}
