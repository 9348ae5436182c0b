//! How a queue's pollers are doing, for `status` and the log.

use parking_lot::Mutex;
use tokio::sync::watch;
use trueshelf_core::node::QueueReport;

#[derive(Clone, Copy)]
pub(super) enum Stage {
    Receive,
    Commit,
    Message,
    Delete,
}

pub(super) struct QueueHealth {
    pub(super) name: String,
    /// How many pollers hold messages that they have failed to commit.
    pub(super) stuck: watch::Sender<usize>,
    /// Its name and problem are left empty until it is reported.
    pub(super) totals: Mutex<QueueReport>,
    /// One for each [`Stage`], since a queue can be polled well while nothing can be deleted from it.
    problems: Mutex<[Option<String>; 4]>,
}

impl QueueHealth {
    pub(super) fn new(name: String) -> Self {
        Self { name, stuck: watch::Sender::new(0), totals: Mutex::default(), problems: Mutex::default() }
    }

    pub(super) fn report(&self) -> QueueReport {
        let problem = self.problems.lock().iter().flatten().next().cloned();
        QueueReport { queue: self.name.clone(), problem, ..self.totals.lock().clone() }
    }

    /// Records how a stage went, and logs only when that changes.
    pub(super) fn note(&self, stage: Stage, problem: Option<String>) {
        let known = &mut self.problems.lock()[stage as usize];
        match (&known, &problem) {
            (None, Some(problem)) => tracing::error!(queue = self.name, "{problem}"),
            (Some(old), None) => tracing::info!(queue = self.name, "no longer true: {old}"),
            _ => {}
        }
        *known = problem;
    }
}
