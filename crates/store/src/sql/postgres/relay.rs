//! Tells other nodes what this one's commits made due, by LISTEN and NOTIFY.
//!
//! A NOTIFY inside each transaction would make all of them commit one at a time, behind a lock of the
//! server's. So wake-ups are sent afterwards, merged, on a connection of their own. They may be lost;
//! polling makes up for that.
//!
//! A pooler in transaction mode loses them all, and logs a warning for each. So a node first sends one to
//! itself, and sends no more unless that arrives.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::time::Duration;

use tokio::sync::Notify;
use tokio::sync::broadcast::Sender;
use tokio::time::{sleep, timeout};
use tokio_postgres::types::Type;
use tokio_postgres::{AsyncMessage, Client};
use trueshelf_core::Storefront;

use super::{Postgres, RESPONSE_TIMEOUT};
use crate::sql::{Access, params};
use crate::{Error, Result};

const MERGE_FOR: Duration = Duration::from_millis(20);
const RECONNECT_AFTER: Duration = Duration::from_secs(2);
const RETRY_LISTEN_AFTER: Duration = Duration::from_mins(10);

/// The connection works, but carries no notifications.
struct NoNotifications;

impl Postgres {
    pub(crate) async fn relay(
        &self,
        committed: &Sender<Storefront>,
        woken: &Sender<Storefront>,
    ) -> Infallible {
        loop {
            match self.relay_while_connected(committed, woken).await {
                Ok(NoNotifications) => {
                    tracing::debug!("notifications don't arrive, so wake-ups are by polling");
                    sleep(RETRY_LISTEN_AFTER).await;
                }
                Err(error) => {
                    tracing::debug!(
                        error = &error as &dyn std::error::Error,
                        "wake-ups are by polling for now"
                    );
                    sleep(RECONNECT_AFTER).await;
                }
            }
        }
    }

    async fn relay_while_connected(
        &self,
        committed: &Sender<Storefront>,
        woken: &Sender<Storefront>,
    ) -> Result<NoNotifications> {
        let (client, mut connection) = self.server.connect().await?;
        let heard = Notify::new();
        // Our own come back to us too, which costs a lane one needless look.
        let receive = async {
            while let Some(message) = std::future::poll_fn(|context| connection.poll_message(context)).await {
                if let AsyncMessage::Notification(notification) = message.map_err(Error::database)? {
                    heard.notify_waiters();
                    if let Ok(storefront) = serde_json::from_str(notification.payload()) {
                        let _ = woken.send(storefront);
                    }
                }
            }
            Err(Error::database("the connection closed"))
        };
        let try_and_send = async {
            let listen = client.batch_execute("LISTEN trueshelf_due");
            timeout(RESPONSE_TIMEOUT, listen).await.map_err(Error::database)?.map_err(Error::database)?;
            // From another connection: its own would come back even through a pooler.
            let trial = heard.notified();
            self.run(Access::Write, |tx| tx.execute("NOTIFY trueshelf_due", params![])).await?;
            match timeout(RESPONSE_TIMEOUT, trial).await {
                Ok(()) => match send(&client, committed).await? {},
                Err(_) => Ok(NoNotifications),
            }
        };
        tokio::select! {
            biased;
            ended = receive => ended,
            ended = try_and_send => ended,
        }
    }
}

async fn send(client: &Client, committed: &Sender<Storefront>) -> Result<Infallible> {
    let mut commits = committed.subscribe();
    loop {
        let first = commits.recv().await.ok();
        let merged: BTreeSet<_> =
            first.into_iter().chain(std::iter::from_fn(|| commits.try_recv().ok())).collect();
        let payloads: Vec<_> =
            merged.iter().filter_map(|storefront| serde_json::to_string(storefront).ok()).collect();
        let params = [(&payloads as _, Type::TEXT_ARRAY)];
        let notify = client
            .query_typed("SELECT pg_notify('trueshelf_due', payload) FROM unnest($1) AS payload", &params);
        timeout(RESPONSE_TIMEOUT, notify).await.map_err(Error::database)?.map_err(Error::database)?;
        sleep(MERGE_FOR).await;
    }
}
