//! Events, actions and imports, from request to result, with no database.

use serde_json::{Value, json};
use trueshelf_core::event::Record;
use trueshelf_core::event::catalog::{Fate, Message, decode};
use trueshelf_core::sheet::Options;
use trueshelf_core::warehouse::*;
use trueshelf_core::words::listed;

use crate::memory_register::MemoryRegister;
use crate::support::at;
use crate::warehouse::id;

/// An event about a product of the warehouse `W1`.
fn event(message_id: &str, sku: &str, active: bool) -> Message {
    let status = json!({"published": true, "active": active, "activeWarehouses": ["W1"]});
    let data = json!({"sku": sku, "country": "MX", "barcode": format!("INT-{sku}"), "statusInfo": status});
    let body = json!({"type": "PRODUCT_CHANGED", "id": message_id, "data": data}).to_string();
    decode(Record::whole(body.as_bytes()), None, at(0))
}

fn release(sku: &str) -> Action {
    Action::Release { warehouse: id("W1"), sku: Some(id(sku)), bin: None, force: false }
}

impl MemoryRegister {
    /// `W1` in auto mode, with bins from `A1` on, into which `skus` have come in order.
    fn with(bins: u32, skus: &str) -> Self {
        let mut stored = Self::default();
        let rows: String = (1..=bins).map(|number| format!("\nW1,A{number}")).collect();
        stored.import(Import::Bins { auto: true }, &format!("warehouse,bin{rows}")).unwrap();
        stored.receive(skus.split_whitespace().map(|sku| event(sku, sku, true)));
        stored
    }

    fn import(&mut self, import: Import, text: &str) -> Result<ImportReport, RuleError> {
        let file = ImportFile::read(import, text.as_bytes(), &Options::default(), RegisterId(1), STEP_SIZE)?;
        let CheckedImport { report, steps } = file.check(self, at(0))?;
        self.change(|register| register.run(steps)).map(|changed| ImportReport { changed, ..report })
    }

    fn receive(&mut self, messages: impl IntoIterator<Item = Message>) -> Vec<Fate> {
        let messages = Vec::from_iter(messages);
        let messages = Vec::from_iter(messages.iter().map(|message| ("ana", message)));
        // No message is kept, so a repeat is known only within one batch.
        let (results, _) =
            self.change(|register| register.apply_messages(&messages, Default::default())).unwrap();
        results.iter().map(|result| result.fate).collect()
    }

    fn act(&mut self, action: Action) -> Result<ChangedAssignments, RuleError> {
        self.change(|register| register.act(action, &[]))
    }

    fn view(&self) -> String {
        let all = self.assignments_in(&id("W1")).into_iter().map(|record| record.assignment);
        listed(all.map(|it| format!("{} {} {}", it.sku, it.state, listed(it.bins())).trim().to_owned()))
    }
}

#[test]
fn only_a_person_frees_a_bin_and_it_goes_to_the_sku_that_has_waited_longest() {
    let mut stored = MemoryRegister::with(1, "X Z Y");
    stored.receive([event("off", "X", false)]);
    assert_eq!(stored.view(), "Z waiting, Y waiting, X draining A1");

    let changed = stored.act(release("X")).unwrap();
    assert_eq!(changed.counts, StateCounts { released: 1, assigned: 1, ..StateCounts::default() });
    assert_eq!(stored.view(), "Y waiting, X released, Z assigned A1");
}

#[test]
fn a_repeated_id_changes_nothing() {
    let mut stored = MemoryRegister::with(1, "");
    let fates = stored.receive([event("1", "X", true), event("1", "X", true), event("1", "X", false)]);
    assert_eq!(fates, [Fate::Applied, Fate::Redelivered, Fate::IdTaken]);
    assert_eq!(stored.view(), "X assigned A1");
}

#[test]
fn choosing_a_bin_reads_only_the_first_few() {
    let stored = MemoryRegister::with(500, "X Y");
    assert_eq!(stored.view(), "X assigned A1, Y assigned A2");
    assert_eq!(stored.open_bins_read.get(), 4);
}

#[test]
fn a_change_writes_only_what_it_altered_and_says_who_made_it() {
    let stored = MemoryRegister::with(3, "X Y");
    let mut register = stored.open();
    register.act(Action::Move { warehouse: id("W1"), sku: id("X"), to: id("a3"), from: None }, &[]).unwrap();
    let writes = register.into_writes();

    assert_eq!(listed(writes.bins.iter().map(|it| format!("{} {}", it.code, it.occupants))), "A1 0, A3 1");
    assert_eq!([writes.warehouses.len(), writes.products.len()], [0, 0]);
    assert_eq!([writes.assignments.len(), writes.history.len(), writes.feed.len()], [1, 1, 1]);
    let data: Value = serde_json::from_str(writes.feed[0].1.get()).unwrap();
    let told = [&data["actor"], &data["cause"], &data["before"]["bin"], &data["after"]["bin"]];
    assert_eq!(told, ["ana", "move", "A1", "A3"]);
}

#[test]
fn an_import_can_swap_bins_and_never_overbooks_one() {
    let mut stored = MemoryRegister::with(2, "X Y");
    let assignments = Import::Assignments { force: true };
    let refusal = stored.import(assignments, "warehouse,sku,bin\nW1,X,A2").unwrap_err();
    assert!(matches!(refusal, RuleError::BadFile(_)));
    assert_eq!(refusal.to_string(), r#"row 2: "X" can't go into A2: it is full, with "Y""#);

    assert_eq!(stored.import(assignments, "warehouse,sku,bin\nW1,X,A2\nW1,Y,A1").unwrap().updated, 2);
    assert_eq!(stored.view(), "X assigned A2, Y assigned A1");
}

#[test]
fn a_refusal_is_told_apart_from_a_failure_to_load() {
    let mut stored = MemoryRegister::with(1, "X");
    assert!(matches!(stored.act(release("Q")), Err(RuleError::NotFound(_))));
    assert!(matches!(stored.act(release("X")), Err(RuleError::Declined(_))));
    stored.is_broken = true;
    assert!(matches!(stored.act(release("X")), Err(RuleError::Load(error)) if error.is::<std::io::Error>()));
}

#[test]
fn a_scan_finds_a_sku_by_its_alias_barcode_or_bin() {
    let mut stored = MemoryRegister::with(1, "X");
    stored.import(Import::Aliases, "alias,sku\nX.1,X").unwrap();
    for (text, by) in [("X.1", MatchedBy::Alias), ("INT-X", MatchedBy::Barcode), ("a1", MatchedBy::Bin)] {
        let found = LookupRequest::anything(text).find(&stored).unwrap();
        assert_eq!(Vec::from_iter(found.skus.iter().map(|it| (it.sku.as_str(), it.matched))), [("X", by)]);
    }
}
