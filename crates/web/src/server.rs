//! Connections. No client can hold up another by being slow: each has a task of its own, a request's head has a
//! time limit, and once there are too many the one that has been idle longest makes room.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use nix::sys::resource::{Resource, getrlimit};
use parking_lot::Mutex;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;

/// How long requests in progress get to finish at shutdown.
const GRACE: Duration = Duration::from_secs(5);
/// It also ends an idle connection, so it is longer than the minute for which load balancers keep one.
const HEAD_WITHIN: Duration = Duration::from_secs(75);
const MAX_CONNECTIONS: u64 = 4096;

/// Serves until `stop`, leaving half of the process's file descriptors to the database and to Amazon.
pub async fn serve(listener: TcpListener, router: Router, stop: CancellationToken) {
    let descriptors = getrlimit(Resource::RLIMIT_NOFILE).map_or(u64::MAX, |(soft, _)| soft);
    serve_at_most((descriptors / 2).min(MAX_CONNECTIONS) as usize, listener, router, stop).await;
}

/// The same, with room for so many connections.
pub async fn serve_at_most(room: usize, listener: TcpListener, router: Router, stop: CancellationToken) {
    let (mut tasks, mut clients) = (JoinSet::new(), BTreeMap::<_, Arc<Client>>::new());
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
                    && let Some(id) = clients.iter().min_by_key(|(_, it)| *it.activity.lock()).map(|(id, _)| *id)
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

struct Client {
    activity: Mutex<Activity>,
    close: CancellationToken,
}

/// Each since when. The least is the first to make room.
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
            let (answering, client) = (router.call(request), self.clone());
            async move {
                *client.activity.lock() = Activity::Served(Instant::now());
                let Ok(response) = answering.await;
                *client.activity.lock() = Activity::Idle(Instant::now());
                Ok::<_, Infallible>(response)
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
