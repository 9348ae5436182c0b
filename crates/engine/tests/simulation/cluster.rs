//! The nodes, each of which is started again some time after it ends, and the tasks around them.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::task::JoinSet;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use trueshelf_engine::Engine;

use crate::model::Role;
use crate::process::Process;
use crate::stage::Stage;

#[derive(Clone)]
pub(crate) struct Node {
    pub(crate) process: Arc<Process>,
    pub(crate) engine: Engine,
    pub(crate) stop: CancellationToken,
}

/// Those that are up, as a load balancer knows them.
#[derive(Clone, Default)]
pub(crate) struct Nodes(Arc<Mutex<BTreeMap<usize, Node>>>);

impl Nodes {
    pub(crate) fn all(&self) -> Vec<Node> {
        self.0.lock().values().cloned().collect()
    }

    pub(crate) fn any(&self, stage: &Stage) -> Option<Node> {
        Some(self.all()).filter(|nodes| !nodes.is_empty()).map(|nodes| stage.pick(&nodes))
    }
}

pub(crate) struct Cluster {
    pub(crate) stage: Arc<Stage>,
    pub(crate) nodes: Nodes,
    tasks: Mutex<JoinSet<()>>,
}

impl Cluster {
    pub(crate) fn new(stage: Arc<Stage>) -> Self {
        let cluster = Self { stage: stage.clone(), nodes: Nodes::default(), tasks: Mutex::default() };
        cluster.spawn(async move { stage.turnstile.turn().await });
        cluster
    }

    pub(crate) fn start_nodes(&self) {
        for slot in 0..self.stage.plan.nodes {
            self.spawn(keep_running(self.stage.clone(), self.nodes.clone(), slot));
        }
    }

    pub(crate) fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.tasks.lock().spawn(task);
    }

    /// Returns once the model has found a guarantee broken, and passes on any task's panic.
    pub(crate) async fn until_failure(&self) {
        while self.stage.model().failure.is_none() {
            while let Some(ended) = self.tasks.lock().try_join_next() {
                ended.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
            }
            sleep(Duration::from_millis(250)).await;
        }
    }
}

async fn keep_running(stage: Arc<Stage>, nodes: Nodes, slot: usize) {
    sleep(stage.millis(0..=500)).await;
    loop {
        let ((process, engine), stop) = (Process::start(&stage, Role::Node), CancellationToken::new());
        let node = Node { process: process.clone(), engine: engine.clone(), stop: stop.clone() };
        nodes.0.lock().insert(slot, node);
        process.crashed.run_until_cancelled(engine.serve(process.world(), stop)).await;
        // Whatever a request was still doing ends with the process.
        process.crashed.cancel();
        nodes.0.lock().remove(&slot);
        sleep(stage.millis(0..=4000)).await;
    }
}
