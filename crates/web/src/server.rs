//! Connections. No client can hold up another by being slow: each has a task of its own, a request's head has a
//! time limit, and once there are too many the idlest makes room.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use futures_util::future::BoxFuture;
use http_body_util::BodyExt;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use nix::sys::resource::{Resource, getrlimit};
use parking_lot::Mutex;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{Id, JoinSet};
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;

/// How long requests in progress get to finish at shutdown.
const GRACE: Duration = Duration::from_secs(5);
/// It also ends an idle connection, so it is longer than the minute for which load balancers keep one.
const HEAD_WITHIN: Duration = Duration::from_secs(75);
/// A connection that has been quiet for less than this may only be new, or between two requests.
const SETTLED_AFTER: Duration = Duration::from_secs(1);
const MAX_CONNECTIONS: u64 = 4096;

/// Serves until `stop`, leaving half of the process's file descriptors to the database and to Amazon.
///
/// Boxed, so that hyper is compiled in this crate, which is optimised more than the caller's.
pub fn serve(listener: TcpListener, router: Router, stop: CancellationToken) -> BoxFuture<'static, ()> {
    let descriptors = getrlimit(Resource::RLIMIT_NOFILE).map_or(u64::MAX, |(soft, _)| soft);
    Box::pin(serve_at_most((descriptors / 2).min(MAX_CONNECTIONS) as usize, listener, router, stop))
}

/// The same, with room for so many connections.
pub async fn serve_at_most(room: usize, listener: TcpListener, router: Router, stop: CancellationToken) {
    let mut tasks = JoinSet::new();
    let mut clients = BTreeMap::new();
    loop {
        tokio::select! {
            biased;
            () = stop.cancelled() => break,
            Some(ended) = tasks.join_next_with_id() => {
                clients.remove(&ended.map_or_else(|panic| panic.id(), |(id, ())| id));
            }
            accepted = listener.accept() => {
                let Ok((stream, _)) = accepted else {
                    // Most likely no descriptor is free, and trying again at once would spin.
                    sleep(Duration::from_millis(50)).await;
                    continue;
                };
                if clients.len() >= room
                    && let Some(id) = idlest(&clients)
                    && let Some(evicted) = clients.remove(&id)
                {
                    evicted.close.cancel();
                }
                let client = Arc::new(Client { activity: Activity::Idle(Instant::now()).into(), close: CancellationToken::new() });
                clients.insert(tasks.spawn(client.clone().attend(stream, router.clone(), stop.clone())).id(), client);
            }
        }
    }
    drop(listener);
    let _ = timeout(GRACE, async { while tasks.join_next().await.is_some() {} }).await;
}

/// The longest idle. But where most are being served, and may be stalling, a newcomer outranks the oldest of those.
fn idlest(clients: &BTreeMap<Id, Arc<Client>>) -> Option<Id> {
    let activities = clients.iter().map(|(id, client)| (*client.activity.lock(), *id));
    let (idle, served): (Vec<_>, Vec<_>) = activities.partition(|(it, _)| matches!(it, Activity::Idle(_)));
    let any_settled =
        idle.iter().any(|(it, _)| matches!(it, Activity::Idle(since) if since.elapsed() >= SETTLED_AFTER));
    let candidates = if any_settled || idle.len() >= served.len() { idle } else { served };
    candidates.into_iter().min().map(|(_, id)| id)
}

struct Client {
    activity: Mutex<Activity>,
    close: CancellationToken,
}

/// Each since when.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Activity {
    Idle(Instant),
    Served(Instant),
}

impl Client {
    async fn attend(self: Arc<Self>, stream: TcpStream, router: Router, stop: CancellationToken) {
        // Without this an answer can sit waiting for an acknowledgement; a failure costs only that.
        let _ = stream.set_nodelay(true);
        let router = TowerToHyperService::new(router);
        let service = service_fn(|request| {
            let answering = router.call(request);
            let client = self.clone();
            async move {
                *client.activity.lock() = Activity::Served(Instant::now());
                let Ok(response) = answering.await;
                *client.activity.lock() = Activity::Idle(Instant::now());
                // A download that keeps moving is never the idlest.
                let note_progress = move |frame| {
                    *client.activity.lock() = Activity::Idle(Instant::now());
                    frame
                };
                Ok::<_, Infallible>(response.map(|body| body.map_frame(note_progress)))
            }
        });
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(HEAD_WITHIN);
        let mut connection = pin!(http.serve_connection(TokioIo::new(stream), service));
        tokio::select! {
            biased;
            () = self.close.cancelled() => return,
            _ = &mut connection => return,
            () = stop.cancelled() => connection.as_mut().graceful_shutdown(),
        }
        let _ = connection.await;
    }
}
