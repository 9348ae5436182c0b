//! The consumer of catalogue events, on a FIFO queue unless a test says otherwise.

mod failures;
mod late;
mod order;

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use trueshelf_core::event::{HeldReason, MessageKind};
use trueshelf_core::warehouse::{Import, ImportRequest};
use trueshelf_engine::queue::{Queue, QueueSource};
use trueshelf_engine::{Engine, World};
use trueshelf_sim::SqsQueue;
use trueshelf_store::{AssignmentFilter, HeldFilter, MAX_PAGE, PageRequest};

use crate::rig::{Rig, Service, Setup, settle};
use crate::wires::QueueWire;

/// The warehouse W1, which hands out the bins A1 to A40, and a queue with a dead-letter policy.
struct Site {
    rig: Rig,
    queue: SqsQueue,
    dead_letters: SqsQueue,
}

impl Site {
    async fn fifo(max_receives: u32) -> Self {
        Self::new(".fifo", max_receives).await
    }

    async fn new(suffix: &str, max_receives: u32) -> Self {
        let rig = Rig::with(Setup { sellers: Vec::new(), ..Setup::default() }).await;
        let [queue, dead_letters] =
            ["catalog", "dead-letters"].map(|name| rig.sqs.create_queue(&format!("{name}{suffix}")));
        queue.redrive_to(&dead_letters, max_receives);
        let bins: String = (1..=40).map(|number| format!("W1,A{number}\n")).collect();
        let request = ImportRequest {
            import: Import::Bins { auto: true },
            bytes: format!("warehouse,bin\n{bins}").into(),
            options: Default::default(),
            origin: "test".into(),
            actor: "test".into(),
            dry_run: false,
            previewed: None,
        };
        rig.engine.store().import(request).await.unwrap();
        Self { rig, queue, dead_letters }
    }

    async fn serve(&self, pollers: usize) -> Service {
        self.serve_on(self.rig.engine.clone(), Arc::new(QueueWire(self.queue.clone())), pollers).await
    }

    async fn serve_on(&self, engine: Engine, queue: Arc<dyn Queue>, pollers: usize) -> Service {
        let queues =
            vec![QueueSource { name: "catalog".into(), queue, carries: MessageKind::Catalog, pollers }];
        let service = Service::start(engine, World { queues, ..self.rig.world() });
        settle().await;
        service
    }

    /// Announces active products in one group.
    fn send(&self, group: &str, skus: &[&str]) {
        skus.iter().for_each(|sku| drop(self.queue.send_in_group(group, changed(sku, true))));
    }

    /// From now on, any event about this SKU fails in the database.
    fn poison(&self, sku: &str) {
        self.rig.break_database(&format!("INSERT ON products WHEN new.sku = '{sku}'"));
    }

    /// Each as `SKU state bin`, by SKU.
    async fn assignments(&self) -> Vec<String> {
        let found = self.rig.engine.store().assignments(AssignmentFilter::default(), everything()).await;
        let found = found.unwrap().page.items.into_iter();
        found.map(|it| format!("{} {} {}", it.sku, it.state, it.bin.unwrap())).collect()
    }

    /// Each state that a SKU's assignment has had.
    async fn states(&self, sku: &str) -> Vec<String> {
        let history = self
            .rig
            .engine
            .store()
            .history(
                trueshelf_core::warehouse::HistoryOf::Sku(sku.parse().unwrap(), None),
                false,
                everything(),
            )
            .await;
        let entries = history.unwrap().items.into_iter();
        entries.filter_map(|entry| Some(entry.after["state"].as_str()?.to_owned())).collect()
    }

    async fn held(&self) -> Vec<(HeldReason, u64)> {
        let held = self.rig.engine.store().held_list(HeldFilter::default(), everything()).await;
        held.unwrap().items.into_iter().map(|it| (it.reason, it.count)).collect()
    }

    async fn stored(&self) -> u64 {
        self.rig.status().await.catalog.events
    }

    async fn dead(&self) -> Vec<String> {
        let dead = self.dead_letters.receive(10, Duration::ZERO, Duration::ZERO).await.unwrap();
        dead.into_iter().map(|delivery| delivery.body).collect()
    }

    fn is_empty(&self) -> bool {
        self.queue.depth().total() == 0
    }
}

fn everything() -> PageRequest {
    PageRequest { after: None, limit: MAX_PAGE }
}

fn event(kind: &str, sku: &str, active: bool) -> String {
    let status = json!({"published": true, "active": active, "activeWarehouses": ["W1"]});
    json!({"type": kind, "data": {"sku": sku, "country": "MX", "barcode": "", "statusInfo": status}})
        .to_string()
}

fn changed(sku: &str, active: bool) -> String {
    event("PRODUCT_CHANGED", sku, active)
}
