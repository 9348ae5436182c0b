//! Stopping a call halfway, so that a test can act in the middle of it without sleeping.

use tokio::sync::{oneshot, watch};

use super::Operation;

/// Keeps one call waiting after its answer is decided. Dropping it lets the call go.
#[derive(Debug)]
#[must_use = "dropping a hold releases it"]
pub struct Hold {
    arrived: watch::Receiver<bool>,
    release: oneshot::Sender<()>,
}

impl Hold {
    /// Waits until the call has arrived and taken its snapshot.
    ///
    /// # Panics
    ///
    /// If the simulator is dropped first.
    pub async fn arrived(&self) {
        let mut arrived = self.arrived.clone();
        arrived.wait_for(|&arrived| arrived).await.expect("the simulator should outlive its holds");
    }

    /// Lets the call answer. If none has arrived, none will be held.
    pub fn release(self) {
        drop(self.release);
    }
}

/// The call's end of a [`Hold`].
pub(super) struct HeldCall {
    operation: Operation,
    arrived: watch::Sender<bool>,
    released: oneshot::Receiver<()>,
}

impl HeldCall {
    pub(super) async fn wait(self) {
        self.arrived.send_replace(true);
        // Nothing is ever sent: the closing of the channel is the signal.
        let _ = self.released.await;
    }
}

#[derive(Default)]
pub(super) struct Holds(Vec<HeldCall>);

impl Holds {
    pub(super) fn add(&mut self, operation: Operation) -> Hold {
        let (tell_arrival, arrived) = watch::channel(false);
        let (release, released) = oneshot::channel();
        self.0.push(HeldCall { operation, arrived: tell_arrival, released });
        Hold { arrived, release }
    }

    pub(super) fn take(&mut self, operation: Operation) -> Option<HeldCall> {
        self.0.retain(|held| !held.arrived.is_closed());
        let oldest = self.0.iter().position(|held| held.operation == operation)?;
        Some(self.0.remove(oldest))
    }
}
