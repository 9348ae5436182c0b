//! One history: a storm of changes and faults, then calm, a sweep, and a comparison with Amazon.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, sleep, timeout};
use trueshelf_engine::SweepRequest;
use trueshelf_store::{Import, ImportRequest, Store};

use crate::cluster::Cluster;
use crate::model::{BINS, Model, Role, Sight};
use crate::process::Process;
use crate::stage::Stage;
use crate::{faults, journal, traffic};

/// Far longer than any backoff that a storm can build up.
const CONVERGE_WITHIN: Duration = Duration::from_mins(10);

pub(crate) struct History {
    /// All that happened, with its time: each fault, message, call and written row.
    pub(crate) trace: Vec<String>,
    pub(crate) sights: BTreeMap<Sight, u64>,
    pub(crate) failure: Option<String>,
}

pub(crate) fn run(seed: u64) -> History {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build();
    let runtime = runtime.unwrap();
    let _inside = runtime.enter();
    let model = Arc::new(Mutex::new(Model::new()));
    let ended = catch_unwind(AssertUnwindSafe(|| {
        runtime.block_on(async {
            let cluster = Cluster::new(Stage::new(seed, model.clone()));
            tokio::select! {
                biased;
                () = cluster.until_failure() => {}
                () = play(&cluster) => {}
            }
        })
    }));
    let model = &mut *model.lock();
    History {
        trace: std::mem::take(&mut model.trace),
        sights: std::mem::take(&mut model.sights),
        failure: model.failure.take().or(ended.err().map(|_| "something panicked, as printed above".into())),
    }
}

async fn play(cluster: &Cluster) {
    let stage = &cluster.stage;
    let (_, engine) = Process::start(stage, Role::Warehouse);
    prepare(stage, engine.store()).await;
    cluster.spawn(traffic::follow_feed(stage.clone()));
    cluster.start_nodes();

    let calm = Instant::now() + stage.plan.storm;
    tokio::join!(biased; traffic::flow(cluster, calm), faults::rage(cluster, calm));
    stage.model().note("calm".into());
    let swept = timeout(CONVERGE_WITHIN, settle(stage)).await.is_ok();
    stage.model().compare_with_amazon(swept, &stage.amazon);

    for check in engine.store().verify().await.unwrap() {
        assert_eq!(check.problem, None, "`verify` says it is not true that {}", check.check);
    }
}

async fn prepare(stage: &Stage, store: &Store) {
    store.migrate(&mut stage.fork_dice()).await.unwrap();
    journal::watch(&stage.database.lock());
    let bins: String = BINS.map(|(warehouse, bin, room)| format!("{warehouse},{bin},{room}\n")).concat();
    // This reads the file on another thread, which is safe only while nothing else is running.
    let request = ImportRequest {
        import: Import::Bins { auto: true },
        bytes: format!("warehouse,bin,max_skus\n{bins}").into(),
        options: Default::default(),
        origin: "bins.csv".into(),
        actor: "operator".into(),
        dry_run: false,
    };
    store.import(request).await.unwrap();
}

/// Waits for every message that is on its way, then runs `sweep` until it says that it has read everything.
async fn settle(stage: &Arc<Stage>) {
    while !stage.model().all_stored() {
        sleep(Duration::from_millis(250)).await;
    }
    loop {
        let (process, engine) = Process::start(stage, Role::Observer);
        let swept = engine.sweep(SweepRequest::default(), process.command_world(), |_| {}).await;
        if swept.unwrap().is_complete() {
            break;
        }
        sleep(Duration::from_secs(2)).await;
    }
    // A sweep leaves a delayed refresh to its own time.
    while stage.model().any_is_dirty() {
        sleep(Duration::from_millis(250)).await;
    }
}
