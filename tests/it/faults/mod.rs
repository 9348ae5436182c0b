//! The real program under load, while it is killed or its surroundings fail.

mod database;
mod kills;
mod load;
mod soak;
#[cfg(target_os = "linux")]
mod storage;
mod troubles;
mod write_checks;

use nix::sys::signal::Signal;
use trueshelf_sim::{AmazonOptions, SqsQueue};

use crate::register::places;
use crate::rig::{Node, Rig, queue_section, until};
use database::Database;
use load::Ledger;

/// Fewer than the products, so that some of those wait.
const BINS: usize = 60;

/// Both halves of the product, each with its queue.
struct Site {
    rig: Rig,
    database: Database,
    notifications: SqsQueue,
    catalog: SqsQueue,
}

impl Site {
    fn new(database: Database) -> Self {
        let rig = Rig::on(&database.setting(), AmazonOptions::default());
        let (notifications, catalog) = (rig.sqs.create_queue("events"), rig.sqs.create_queue("catalog.fifo"));
        rig.append(&queue_section(&notifications.arn()));
        rig.append(&(queue_section(&catalog.arn()) + "carries = \"catalog\"\n"));
        rig.write(
            "bins.csv",
            (1..=BINS).fold("warehouse,bin\n".to_owned(), |file, n| file + &format!("W1,A{n}\n")),
        );
        rig.run("bins import bins.csv --auto").exits(0);
        Self { rig, database, notifications, catalog }
    }

    fn queues(&self) -> [&SqsQueue; 2] {
        [&self.notifications, &self.catalog]
    }

    /// The id of each event of either kind that the database has.
    fn stored_ids(&self) -> Vec<String> {
        self.database
            .column("SELECT notification_id FROM inbox UNION ALL SELECT message_id FROM catalog_inbox")
    }

    /// With the load ended, waits for `node` to catch up, and compares both shelves with the truth.
    fn assert_converges(&self, node: Node, ledger: &Ledger) {
        until("the queues are empty", || self.queues().iter().all(|queue| queue.depth().total() == 0));
        node.await_clean();
        node.stop(Signal::SIGTERM).exits(0).never_says("panicked");
        self.rig.assert_copy_equals_amazon();
        self.rig.run("verify").exits(0);

        let places = places(&self.rig);
        for (sku, active) in &ledger.products {
            let state =
                places.iter().find_map(|place| place.strip_prefix(&format!("{sku} "))?.split(' ').next());
            assert_eq!(matches!(state, Some("assigned" | "waiting")), *active, "{sku} is {state:?}");
        }
    }
}
