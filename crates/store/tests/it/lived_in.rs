//! A store with something in every table, and a way round it to those tables.

use std::time::Duration;

use serde_json::json;
use trueshelf_core::alert::Alert;
use trueshelf_core::audit::{AuditAction, NewAuditEntry};
use trueshelf_core::client::Members;
use trueshelf_core::event::{Event, Record, catalog};
use trueshelf_core::problem::{MuteTarget, ProblemKind};
use trueshelf_core::sweep::{Sweep, SweepKind};
use trueshelf_core::warehouse::{Import, ImportRequest};
use trueshelf_core::{Calls, Credentials, Region};
use trueshelf_store::*;

use crate::conformance::writes::check;
use crate::postgres::Schema;
use crate::support::*;

pub(crate) struct LivedIn {
    pub(crate) shelf: Shelf,
    pub(crate) fence: Fence,
    schema: Option<Schema>,
}

impl LivedIn {
    /// A node owns `S1` and `S2` until second 10. In `W1`, `P1` has the one bin and `P2` waits.
    pub(crate) async fn new() -> Self {
        Self::on(std::env::var_os(ON_POSTGRES).map(|_| Schema::new())).await
    }

    pub(crate) async fn on(schema: Option<Schema>) -> Self {
        let shelf = match &schema {
            Some(schema) => Shelf::on(schema.on_given_clock(), Box::new(())).await,
            None => Shelf::new().await,
        };
        let fence = shelf.heartbeat(service(0, &["S1", "S2"])).await.unwrap().leases[&seller("S1")].fence;
        for id in ["S1", "S2"] {
            let (name, times) = (format!("{id}/M1/A"), Some(at(0)));
            shelf.learn(&name, fence, stocked(1)).await;
            shelf.sweep_oldest(&key(&name).storefront(), at(1), 1).await.unwrap();
            shelf.read(&name, fence, found(&name, broken(&["10"]))).await;
            let waiting =
                Event { event_time: times, publish_time: times, ..event(id, &format!("{id}/M1/B")) };
            shelf.send([waiting, rival(id, &name)]).await;
            shelf.save_sweep(key(&name).storefront(), SweepKind::Age, Sweep::default()).await.unwrap();
            let accounts = vec![report(id, fence, Credentials::Ok)];
            shelf.heartbeat(Heartbeat { accounts, ..service(0, &["S1", "S2"]) }).await.unwrap();
            let members = Members::new(vec![seller(id)], Vec::new());
            shelf.add_client(id.parse().unwrap(), members, "test".into()).await.unwrap();
            shelf
                .record_audit(NewAuditEntry::of_seller("test", AuditAction::SellerPaused, &seller(id)))
                .await
                .unwrap();
            shelf.note_recipient("erp".into(), [seller(id)].into()).await.unwrap();
            shelf.add_writes(vec![check(id, &name, 5)], "test".into()).await.unwrap();
            let target = MuteTarget {
                seller_id: seller(id),
                marketplace_id: None,
                sku: key(&name).sku,
                kind: ProblemKind::NoPrice,
            };
            shelf
                .mute(MuteScope::Sku(target), NewMute { until: None, note: None, by: "test".into() })
                .await
                .unwrap();
        }
        shelf.index_for_search(1, 0).await.unwrap();
        shelf.set_alerts(vec![alert("S1"), alert("S2")]).await.unwrap();
        let bins = ImportRequest {
            import: Import::Bins { auto: true },
            bytes: "warehouse,bin\nW1,A1\n".into(),
            options: Default::default(),
            origin: "test".into(),
            actor: "test".into(),
            dry_run: false,
            previewed: None,
        };
        shelf.import(bins).await.unwrap();
        let messages = ["P1", "P2"].map(|sku| product(sku, true)).into();
        shelf
            .ingest_catalog(CatalogArrival { origin: "test".into(), actor: "test".into(), messages })
            .await
            .unwrap();
        let home = Self { shelf, fence, schema };
        let ended = at(0).as_millisecond();
        home.sql(&format!(
            "INSERT INTO unread_periods (seller_id, started_at, ended_at, why) VALUES ('S1', 0, {ended}, ''), ('S2', 0, {ended}, '')"
        ));
        home
    }

    /// Runs one statement, and gives the first column of its rows, which must be text.
    pub(crate) fn sql(&self, sql: &str) -> Vec<String> {
        let Database::Sqlite(path) = &self.shelf.database else {
            return self.schema.as_ref().unwrap().sql(sql).lines().map(str::to_owned).collect();
        };
        let connection = rusqlite::Connection::open(path).unwrap();
        let mut statement = connection.prepare(sql).unwrap();
        statement.query_map([], |row| row.get(0)).unwrap().map(|row| row.unwrap()).collect()
    }

    /// Each table with a seller's id, and how many rows it has of this one.
    pub(crate) fn rows_of(&self, seller: &str) -> Vec<String> {
        let tables = self.sql(match self.schema {
            Some(_) => {
                "SELECT table_name FROM information_schema.columns
                 WHERE table_schema = current_schema() AND column_name = 'seller_id' AND table_name NOT LIKE 'view%'"
            }
            None => {
                "SELECT t.name FROM sqlite_schema AS t, pragma_table_info(t.name) AS c
                 WHERE t.type = 'table' AND c.name = 'seller_id'"
            }
        });
        let places = tables.iter().map(|table| (table.as_str(), "seller_id")).chain([("leases", "subject")]);
        let count = |(table, column)| {
            format!("SELECT '{table} ' || count(*) FROM {table} WHERE {column} = '{seller}'")
        };
        self.sql(&format!("{} ORDER BY 1", places.map(count).collect::<Vec<_>>().join(" UNION ALL ")))
    }
}

/// The checks that fail.
pub(crate) async fn unsound(store: &Store) -> Vec<&'static str> {
    store.verify().await.unwrap().into_iter().filter(|it| it.problem.is_some()).map(|it| it.check).collect()
}

pub(crate) fn product(sku: &str, active: bool) -> catalog::Message {
    let status = json!({"published": true, "active": active, "activeWarehouses": ["W1"]});
    let body =
        json!({"type": "PRODUCT_CHANGED", "data": {"sku": sku, "country": "MX", "statusInfo": status}});
    catalog::decode(Record::whole(body.to_string().as_bytes()), None, at(0))
}

pub(crate) fn alert(id: &str) -> Alert {
    let [kind, subject, problem, fix] = ["stream_silent", id, "Silence", "Listen"].map(str::to_owned);
    Alert { kind, subject, seller_id: Some(seller(id)), problem, fix }
}

pub(crate) fn report(id: &str, fence: Fence, credentials: Credentials) -> AccountReport {
    AccountReport {
        seller_id: seller(id),
        region: Region::Na,
        fence,
        credentials,
        is_throttled: false,
        suspended: None,
        calls: Calls::default(),
    }
}

pub(crate) fn kept_for(seconds: u64) -> Retention {
    let period = Duration::from_secs(seconds);
    Retention {
        identities: period,
        feed: period,
        held: period,
        history: period,
        problems: period,
        writes: period,
        audit: period,
    }
}
