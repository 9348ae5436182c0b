//! Random events, imports and daily work, judged by a model that shares no rule with the register.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use tokio::task::JoinSet;
use trueshelf_core::warehouse::{Bin, Mode, Origin, State, WaitReason, Warehouse};

use super::*;

pub(super) const LAYOUT: &str =
    "warehouse,bin,class,max_skus\nW1,1,,\nW1,2,,2\nW1,3,,\nW1,10,,\nW2,1,frozen,\nW2,2,,2\nW2,3,,";

/// What one product's latest snapshot asks for: nothing, if it is inactive.
type Catalogue = BTreeMap<(String, &'static str), (i64, Vec<&'static str>)>;

#[derive(Debug, Clone)]
pub(super) enum Input {
    Events(Vec<Value>),
    File(Import, String),
    Work(Action),
}

/// Draws inputs, and keeps the catalogue that they lead to in whatever order they are applied.
pub(super) struct Script {
    pub(super) rng: Rng,
    catalogue: Catalogue,
    snapshots: i64,
}

impl Script {
    pub(super) fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), catalogue: Catalogue::new(), snapshots: 0 }
    }

    fn pick(&mut self, choices: &'static str) -> &'static str {
        self.rng.choice(choices.split(' ').collect::<Vec<_>>()).unwrap()
    }

    fn sku(&mut self) -> &'static str {
        self.pick("A B C D E F G H")
    }

    fn bin(&mut self) -> &'static str {
        self.pick("1 2 3 4 10")
    }

    /// Each has a time of its own, and some are late.
    fn snapshot(&mut self) -> (&'static str, &'static str, bool, Vec<&'static str>, i64) {
        let (sku, country, active) = (self.sku(), self.pick("MX MX ES"), self.rng.u8(..4) > 0);
        let ids: Vec<_> = ["W1", "W2", "7"].into_iter().filter(|_| self.rng.bool()).collect();
        self.snapshots += 1;
        let seconds = (self.snapshots - self.rng.i64(0..30)) * 1000 + self.snapshots - 10_000_000;
        let stored = self.catalogue.entry((sku.to_owned(), country)).or_insert((i64::MIN, Vec::new()));
        *stored = stored.clone().max((seconds, if active { ids.clone() } else { Vec::new() }));
        (sku, country, active, ids, seconds)
    }

    fn event(&mut self) -> Value {
        let (sku, country, active, ids, seconds) = self.snapshot();
        let event = changed(sku, &ids.join(" ")).with("country", country).with("active", active);
        event.with("id", seconds.to_string()).sent(seconds)
    }

    pub(super) fn next(&mut self) -> Input {
        let (name, sku, other, code, from) =
            (self.pick("W1 W2"), self.sku(), self.sku(), self.bin(), self.bin());
        let (warehouse, bin, force) = (id(name), id(code), self.rng.u8(..4) == 0);
        Input::Work(match self.rng.u8(..31) {
            0..6 => return Input::Events((0..self.rng.u8(1..6)).map(|_| self.event()).collect()),
            6 => {
                let (sku, country, active, ids, seconds) = self.snapshot();
                let row = format!("{country},{sku},{active},{}", ids.join("|"));
                return Input::File(
                    products(seconds, false),
                    format!("country,sku,active,warehouses\n{row}"),
                );
            }
            7..9 => {
                let cells =
                    ["W1 W2 W3", "  frozen", "1 2 3", " 1 2", "yes yes no"].map(|it| self.pick(it)).join(",");
                return Input::File(
                    Import::Bins { auto: !force },
                    format!("bin,warehouse,class,max_skus,sequence,auto\n{code},{cells}"),
                );
            }
            9..11 => {
                let rows = format!("{name},{sku},{code},\n{name},{other},{from},{}", self.pick("home extra"));
                return Input::File(Import::Assignments { force }, format!("warehouse,sku,bin,role\n{rows}"));
            }
            11 => {
                return Input::File(
                    Import::Classes,
                    format!("sku,class\n{sku},{}\n{other},standard", self.pick(" frozen")),
                );
            }
            12 => return Input::File(Import::Releases, format!("warehouse,sku\n{name},{sku}")),
            13..15 => Action::Move { warehouse, sku: id(sku), to: bin, from: force.then(|| id(from)) },
            15 => Action::AddBin { warehouse, sku: id(sku), bin },
            16 => Action::Swap { warehouse, sku: id(sku), with: id(other) },
            17 => Action::Release { warehouse, sku: Some(id(sku)), bin: None, force: true },
            18..21 => Action::Release { warehouse, sku: None, bin: Some(bin), force },
            21 if force => {
                Action::Block { warehouse, bin, direction: id(self.pick("in out both")), reason: None }
            }
            21 => Action::Unblock { warehouse, bin },
            22 if force => Action::Retire { warehouse, bin },
            22 => Action::Reinstate { warehouse, bin },
            23 => set_class(sku, self.pick(" standard frozen")),
            24 => set(name, |it| {
                it.mode = Some(if force { Mode::Manual } else { Mode::Auto });
                it.default_class = Some(self.pick(" standard standard frozen").parse().ok());
            }),
            25..27 => Action::UndoRelease { warehouse, sku: id(sku) },
            27..29 => Action::PutAway { warehouse, sku: Some(id(sku)), scan: None, bin },
            29 => {
                Action::RemoveWarehouse { warehouse: id(self.pick("W2 W3 W3")), holding: self.rng.u64(..3) }
            }
            _ => set(self.pick("W1 W2 W3"), |it| {
                it.event_id = Some(id(self.pick("W1 W2 7")));
                it.countries = Some(self.pick("  MX ES").parse().into_iter().collect());
            }),
        })
    }
}

/// Gives what was answered. A refusal is an answer, and a failure is not.
pub(super) async fn apply(store: &Store, input: Input, batch_size: usize, dry_run: bool) -> String {
    let answer = match input {
        Input::Events(events) => {
            let mut receipts = Vec::new();
            for chunk in events.chunks(batch_size) {
                receipts.extend(store.ingest_catalog(batch(chunk, None)).await.unwrap());
            }
            Ok(format!("{receipts:?}"))
        }
        Input::File(import, text) => {
            let report = store.import(ImportRequest { dry_run, ..file(import, text) }).await;
            report.map(|report| format!("{:?}", ImportReport { dry_run: false, ..report }))
        }
        Input::Work(action) => {
            store.act("ana".into(), action, Vec::new()).await.map(|changed| format!("{changed:?}"))
        }
    };
    answer.unwrap_or_else(|error| match error {
        Error::Declined(_) | Error::NotFound(_) | Error::BadFile(_) => error.to_string(),
        failure => panic!("{failure:?}"),
    })
}

/// The register at one moment.
struct Picture {
    assignments: Vec<Assignment>,
    bins: Vec<BinWithOccupants>,
    warehouses: Vec<Warehouse>,
    classes: String,
}

impl Picture {
    async fn of(depot: &Depot) -> Self {
        let warehouses =
            depot.warehouses(first(9)).await.unwrap().items.into_iter().map(|it| it.warehouse).collect();
        let classes = depot.unstamped(FileKind::Classes).await;
        Self { assignments: depot.all().await, bins: depot.all_bins().await, warehouses, classes }
    }

    fn find(&self, warehouse: &str, sku: &str) -> Option<&Assignment> {
        self.assignments.iter().find(|it| it.warehouse.as_str() == warehouse && it.sku.as_str() == sku)
    }

    /// The bins that `it` could be handed.
    fn qualifying(&self, it: &Assignment) -> Vec<&Bin> {
        let warehouse = self.warehouses.iter().find(|warehouse| warehouse.name == it.warehouse).unwrap();
        let bins =
            self.bins.iter().map(|it| &it.bin).filter(|bin| bin.warehouse == it.warehouse && !bin.retired);
        let is_uniform = bins.clone().map(|bin| &bin.class).collect::<BTreeSet<_>>().len() == 1;
        let own = self.classes.lines().find_map(|line| line.strip_prefix(&format!("{},", it.sku)));
        let class = own
            .or(warehouse.default_class.as_ref().map(|it| it.as_str()))
            .or(is_uniform.then_some("standard"));
        let has_room = |bin: &&Bin| bin.auto && bin.blocked.is_none() && bin.occupants < bin.max_skus;
        bins.filter(has_room)
            .filter(|bin| warehouse.mode == Mode::Auto && Some(bin.class.as_str()) == class)
            .collect()
    }

    fn check(&self, catalogue: &Catalogue, context: &str) {
        for BinWithOccupants { bin, skus } in &self.bins {
            let inside = self.assignments.iter().filter(|it| it.warehouse == bin.warehouse);
            let inside = inside.flat_map(|it| it.bins().filter(|code| **code == bin.code).map(|_| &it.sku));
            assert!(inside.eq(skus) && skus.len() == bin.occupants as usize, "{bin:?} {context}");
            assert!(bin.occupants <= if bin.retired { 0 } else { bin.max_skus }, "{bin:?} {context}");
        }
        let (mut wanted, mut unserved) = (BTreeSet::new(), BTreeSet::new());
        for ((sku, country), (_, ids)) in catalogue {
            for event_id in ids {
                let mut answering = self.warehouses.iter().filter(|it| it.event_id.as_str() == *event_id);
                let named = answering.clone().find(|it| it.countries.contains(&id(country)));
                match named.or_else(|| answering.find(|it| it.countries.is_empty())) {
                    Some(warehouse) => wanted.insert((warehouse.name.as_str(), sku.as_str())),
                    None => unserved.insert((*event_id, sku.as_str())),
                };
            }
        }
        assert!(
            wanted.union(&unserved).all(|(warehouse, sku)| self.find(warehouse, sku).is_some()),
            "{context}"
        );
        for it in &self.assignments {
            let pair = (it.warehouse.as_str(), it.sku.as_str());
            let serves = |country| {
                let has_say = |it: &Warehouse| it.countries.is_empty() || it.countries.contains(&id(country));
                self.warehouses.iter().any(|warehouse| warehouse.name == it.warehouse && has_say(warehouse))
            };
            let is_heard_of = catalogue.keys().any(|(sku, country)| sku == pair.1 && serves(country));
            let state = match (it.bin.is_some(), wanted.contains(&pair)) {
                (true, true) => State::Assigned,
                (true, false) if !is_heard_of && it.origin != Some(Origin::Auto) => State::Assigned,
                (true, false) => State::Draining,
                (false, is_wanted) if is_wanted || unserved.contains(&pair) => State::Waiting,
                (false, _) => State::Released,
            };
            assert_eq!((it.state, it.reason.is_some()), (state, state == State::Waiting), "{it:?} {context}");
            if let Some(reason) = it.reason {
                let is_unserved =
                    matches!(reason, WaitReason::UnknownWarehouse | WaitReason::CountryNotServed);
                assert_eq!(is_unserved, !wanted.contains(&pair), "{it:?} {context}");
                assert!(is_unserved || self.qualifying(it).is_empty(), "{it:?} {context}");
            }
        }
    }

    /// One event takes no SKU out of a bin, and gives each that needs one the bin that the rules name.
    fn check_event(&self, after: &Self, context: &str) {
        for it in &after.assignments {
            match self.find(it.warehouse.as_str(), it.sku.as_str()) {
                Some(before) if before.bin.is_some() => {
                    assert!(before.bins().eq(it.bins()), "{it:?} {context}")
                }
                _ if it.bin.is_none() => {}
                _ => {
                    let best = self.qualifying(it).into_iter().min_by_key(|bin| {
                        let place = (bin.sequence.unwrap_or(u32::MAX), id::<u32>(bin.code.as_str()));
                        (Some(&bin.code) != it.last_bin.as_ref(), bin.occupants, place)
                    });
                    assert_eq!(it.bin.as_ref(), best.map(|bin| &bin.code), "{it:?} {context}");
                }
            }
        }
    }
}

async fn assert_the_feed_rebuilds_the_list(depot: &Depot) {
    let (mut copy, mut request) = (BTreeMap::new(), Some(first(MAX_PAGE)));
    while let Some(page) = request {
        let page = depot.changes(ChangeFilter::default(), page).await.unwrap();
        for change in page.items.iter().filter(|change| change.kind == "assignment.changed") {
            let data: Value = serde_json::from_str(change.data.get()).unwrap();
            let before =
                copy.insert((data["warehouse"].to_string(), data["sku"].to_string()), data["after"].clone());
            assert_eq!(json!(before), data["before"]);
            assert_eq!(data["version"], data["before"]["version"].as_u64().unwrap_or(0) + 1);
        }
        request = page.more.then(|| after(page.next, MAX_PAGE));
    }
    assert_eq!(copy.into_values().collect::<Value>(), json!(depot.all().await));
}

pub(super) fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("TRUESHELF_TEST_SEEDS").map_or(2, |count| id(&count))
}

#[tokio::test]
async fn guarantee_11_the_invariants_hold_after_every_input_and_batches_and_steps_change_nothing() {
    for seed in seeds() {
        let (mut script, single, batched) =
            (Script::new(seed), Depot::from(LAYOUT).await, Depot::from(LAYOUT).await);
        let (mut picture, mut delivered) = (Picture::of(&single).await, Vec::new());
        let in_steps = Store::clone(&batched).with_step_size(1);
        for step in 0..120 {
            let input = script.next();
            let context = format!("at step {step} of seed {seed}: {input:?}");
            let preview = match input {
                Input::File(..) => Some(apply(&in_steps, input.clone(), 1, true).await),
                _ => None,
            };
            let answer = apply(&in_steps, input.clone(), 9, false).await;
            assert_eq!(preview.as_ref().unwrap_or(&answer), &answer, "{context}");
            if let Input::Events(events) = input {
                for event in events {
                    single.hear([delivered.push_mut(event)]).await;
                    std::mem::replace(&mut picture, Picture::of(&single).await)
                        .check_event(&picture, &context);
                }
            } else {
                assert_eq!(apply(&single, input, 1, false).await, answer, "{context}");
                picture = Picture::of(&single).await;
            }
            picture.check(&script.catalogue, &context);
        }
        assert_eq!(
            (batched.all().await, batched.all_bins().await),
            (picture.assignments, picture.bins),
            "seed {seed}"
        );

        let before = batched.everything().await;
        script.rng.shuffle(&mut delivered);
        batched.hear(delivered).await;
        assert_eq!(batched.everything().await, before, "seed {seed}");
        assert_the_feed_rebuilds_the_list(&batched).await;
    }
}

#[tokio::test]
async fn guarantee_11_the_invariants_hold_among_concurrent_writers() {
    for seed in seeds() {
        let (mut script, depot, mut writers) = (Script::new(seed), Depot::from(LAYOUT).await, JoinSet::new());
        let shared: Vec<_> = (0..20).map(|_| script.event()).collect();
        for _ in 0..3 {
            let store = open(&depot.database, || at(0)).await.unwrap();
            let (shared, inputs) = (shared.clone(), (0..40).map(|_| script.next()).collect::<Vec<_>>());
            writers.spawn(async move {
                let receipts = store.ingest_catalog(batch(shared, None)).await.unwrap();
                for input in inputs {
                    apply(&store, input, 2, false).await;
                }
                receipts.iter().any(|receipt| receipt.fate == Fate::Applied)
            });
        }
        assert_eq!(writers.join_all().await.iter().filter(|was_first| **was_first).count(), 1, "seed {seed}");
        Picture::of(&depot).await.check(&script.catalogue, &format!("with seed {seed}"));
        assert_the_feed_rebuilds_the_list(&depot).await;
    }
}
