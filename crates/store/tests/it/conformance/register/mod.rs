//! The bin register, and shorthand for what goes into it and comes out.

mod actions;
mod events;
mod imports;
mod invariants;
mod jobs;
mod merging;
mod reading;
mod reports;
mod round_trip;
mod rules;
mod together;

use std::fmt::Debug;
use std::ops::Deref;
use std::str::FromStr;

use serde_json::{Value, json};
use trueshelf_core::event::catalog::{self, Fate, MessageMetadata};
use trueshelf_core::event::{HeldReason, Record};
use trueshelf_core::sheet::{Format, Options};
use trueshelf_core::warehouse::{
    Action, Assignment, BinWithOccupants, Blocked, ExportRequest, FileKind, FindingKind, HistoryOf, Import,
    ImportReport, ImportRequest, LookupRequest, WarehouseSettings,
};
use trueshelf_core::words::listed;
use trueshelf_store::*;

use crate::support::*;

const MANUAL_BINS: Import = Import::Bins { auto: false };
const BINS: Import = Import::Bins { auto: true };
const ASSIGNMENTS: Import = Import::Assignments { force: false };

fn products(seconds: i64, complete: bool) -> Import {
    Import::Products { as_of: at(seconds), complete }
}

fn id<T: FromStr<Err: Debug>>(text: &str) -> T {
    text.parse().unwrap()
}

/// An active product of MX, in the warehouses that `ids` lists.
fn changed(sku: &str, ids: &str) -> Value {
    let ids: Vec<_> = ids.split_whitespace().collect();
    let status = json!({"published": true, "active": true, "activeWarehouses": ids});
    json!({"type": "PRODUCT_CHANGED", "data": {"sku": sku, "country": "MX", "barcode": sku, "statusInfo": status}})
}

fn wanted(sku: &str) -> Value {
    changed(sku, "W1")
}

fn inactive(sku: &str) -> Value {
    wanted(sku).with("active", false)
}

trait Edit {
    /// Sets an event's field, at whichever level it belongs.
    fn with(self, field: &str, value: impl Into<Value>) -> Value;

    fn sent(self, seconds: i64) -> Value;
}

impl Edit for Value {
    fn with(mut self, field: &str, value: impl Into<Value>) -> Value {
        let parent = match field {
            "country" | "barcode" | "sku" => &mut self["data"],
            "active" | "published" | "activeWarehouses" => &mut self["data"]["statusInfo"],
            _ => &mut self,
        };
        parent[field] = value.into();
        self
    }

    fn sent(self, seconds: i64) -> Value {
        self.with("sent_at", at(seconds).to_string())
    }
}

fn batch(
    events: impl IntoIterator<Item = impl ToString>,
    metadata: Option<MessageMetadata>,
) -> CatalogArrival {
    let decode = |text: String| catalog::decode(Record::whole(text.as_bytes()), metadata.clone(), at(0));
    let messages = events.into_iter().map(|event| decode(event.to_string())).collect();
    CatalogArrival { origin: "test".into(), actor: "catalogue".into(), messages }
}

fn file(import: Import, bytes: impl Into<Vec<u8>>) -> ImportRequest {
    let (origin, actor) = ("file".into(), "ana".into());
    ImportRequest {
        import,
        bytes: bytes.into(),
        options: Options::default(),
        origin,
        actor,
        dry_run: false,
        previewed: None,
    }
}

fn relocate(sku: &str, to: &str) -> Action {
    Action::Move { warehouse: id("W1"), sku: id(sku), to: id(to), from: None }
}

fn add_bin(sku: &str, bin: &str) -> Action {
    Action::AddBin { warehouse: id("W1"), sku: id(sku), bin: id(bin) }
}

fn swap(sku: &str, with: &str) -> Action {
    Action::Swap { warehouse: id("W1"), sku: id(sku), with: id(with) }
}

/// An empty `sku` or `bin` is left out.
fn releasing(sku: &str, bin: &str, force: bool) -> Action {
    Action::Release { warehouse: id("W1"), sku: sku.parse().ok(), bin: bin.parse().ok(), force }
}

fn release(sku: &str) -> Action {
    releasing(sku, "", false)
}

fn block(bin: &str, direction: Blocked) -> Action {
    Action::Block { warehouse: id("W1"), bin: id(bin), direction, reason: Some("leak".into()) }
}

fn retire(bin: &str) -> Action {
    Action::Retire { warehouse: id("W1"), bin: id(bin) }
}

fn set_class(sku: &str, class: &str) -> Action {
    Action::SetClass { sku: id(sku), class: class.parse().ok() }
}

fn set(warehouse: &str, edit: impl FnOnce(&mut WarehouseSettings)) -> Action {
    let mut settings = WarehouseSettings::default();
    edit(&mut settings);
    Action::SetWarehouse { warehouse: id(warehouse), settings }
}

/// Such as `X assigned A1+B1` or `W2/Y waiting no_free_bin`. The warehouse `W1` goes without saying.
fn describe(it: &Assignment) -> String {
    let detail = it.reason.map_or(listed(it.bins()).replace(", ", "+"), |reason| reason.to_string());
    format!("{}/{} {} {detail}", it.warehouse, it.sku, it.state).trim_start_matches("W1/").trim().to_owned()
}

/// Puts something in each of the register's tables.
pub(crate) async fn fill(store: &Store) {
    store.import(file(BINS, "warehouse,bin\nW1,A1\nW1,A2")).await.unwrap();
    store.import(file(Import::Classes, "sku,class\nX,standard")).await.unwrap();
    store.import(file(Import::Aliases, "alias,sku\nX.1,X")).await.unwrap();
    store.ingest_catalog(batch([wanted("X").with("id", "1")], None)).await.unwrap();
}

struct Depot(Shelf);

impl Deref for Depot {
    type Target = Shelf;

    fn deref(&self) -> &Shelf {
        &self.0
    }
}

impl Depot {
    /// Warehouses in auto mode, from a file of bins.
    async fn from(bins: &str) -> Self {
        let depot = Self(Shelf::new().await);
        depot.load(BINS, bins).await;
        depot
    }

    /// `W1` in auto mode, with these plain bins, into which `skus` have come in order.
    async fn with(bins: &str, skus: &str) -> Self {
        let rows: String = bins.split(' ').map(|bin| format!("\nW1,{bin}")).collect();
        let depot = Self::from(&format!("warehouse,bin{rows}")).await;
        depot.hear(skus.split_whitespace().map(wanted)).await;
        depot
    }

    async fn hear(&self, events: impl IntoIterator<Item = impl ToString>) -> Vec<Fate> {
        self.ingest_catalog(batch(events, None)).await.unwrap().iter().map(|receipt| receipt.fate).collect()
    }

    async fn load(&self, import: Import, bytes: impl Into<Vec<u8>>) -> ImportReport {
        self.import(file(import, bytes)).await.unwrap()
    }

    async fn work(&self, actions: impl IntoIterator<Item = Action>) {
        for action in actions {
            self.act("ana".into(), action, Vec::new()).await.unwrap();
        }
    }

    /// Checks that `attempt` is refused for `cause`, and changes nothing.
    async fn assert_refuses<T: Debug>(&self, attempt: impl Future<Output = Result<T>>, cause: &str) {
        let before = self.everything().await;
        let refusal = attempt.await.unwrap_err();
        assert!(
            matches!(refusal, Error::Declined(_) | Error::NotFound(_) | Error::BadFile(_)),
            "{refusal:?}"
        );
        assert!(refusal.to_string().contains(cause), "expected {cause:?} in: {refusal}");
        assert_eq!((self.everything().await, *self.writable().borrow()), (before, true));
    }

    async fn assert_declines(&self, action: Action, cause: &str) {
        self.assert_refuses(self.act("ana".into(), action, Vec::new()), cause).await;
    }

    async fn assert_rejects(&self, import: Import, text: &str, cause: &str) {
        self.assert_refuses(self.import(file(import, text)), cause).await;
    }

    async fn all(&self) -> Vec<Assignment> {
        self.assignments(AssignmentFilter::default(), first(MAX_PAGE)).await.unwrap().page.items
    }

    async fn all_bins(&self) -> Vec<BinWithOccupants> {
        self.bins(BinFilter::default(), first(MAX_PAGE)).await.unwrap().items
    }

    async fn view(&self) -> String {
        listed(self.all().await.iter().map(describe))
    }

    async fn everything(&self) -> Value {
        let products = self.products(ProductFilter::default(), first(MAX_PAGE)).await.unwrap();
        let (warehouses, feed) = (self.warehouses(first(9)).await.unwrap(), self.feed_head().await.unwrap());
        json!([self.all().await, self.all_bins().await, products.items, warehouses.items, feed])
    }

    async fn reasons(&self) -> Vec<HeldReason> {
        self.held().await.iter().map(|held| held.reason).collect()
    }

    /// Each SKU that a scan of `text` finds, and by what.
    async fn scan(&self, text: &str) -> String {
        let found = self.look_up(LookupRequest::anything(text)).await.unwrap();
        listed(found.skus.iter().map(|it| format!("{} by {}", it.sku, it.matched)))
    }

    async fn oddities(&self) -> Vec<FindingKind> {
        self.findings(None, None, first(MAX_PAGE))
            .await
            .unwrap()
            .items
            .iter()
            .map(|finding| finding.kind)
            .collect()
    }

    /// An export with no stamps, which states all of its rows.
    async fn unstamped(&self, kind: FileKind) -> String {
        let text = String::from_utf8(self.saved(kind, Format::Csv).await).unwrap();
        text.lines().map(|line| format!("{}\n", line.rsplit_once(',').unwrap().0)).collect()
    }

    async fn saved(&self, kind: FileKind, format: Format) -> Vec<u8> {
        self.export(ExportRequest { kind, format, warehouse: None, state: None }).await.unwrap()
    }
}
