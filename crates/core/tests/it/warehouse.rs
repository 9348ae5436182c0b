//! States, bins, barcodes, and which warehouse an id means.

use std::fmt::Debug;
use std::str::FromStr;

use proptest::prelude::*;
use trueshelf_core::warehouse::*;
use trueshelf_core::words::listed;

use crate::support::at;

pub(crate) fn id<T: FromStr<Err: Debug>>(text: &str) -> T {
    text.parse().unwrap()
}

pub(crate) fn bin(code: &str) -> Bin {
    Bin::new(id("W1"), id(code))
}

pub(crate) fn assignment(state: State) -> Assignment {
    let bin = matches!(state, State::Assigned | State::Draining).then(|| id("A1"));
    Assignment { state, bin, origin: Some(Origin::Auto), ..Assignment::none(id("W1"), id("X"), at(0)) }
}

pub(crate) fn product(country: &str, active: bool, ids: &[&str]) -> Product {
    let warehouses = ids.iter().copied().map(id).collect();
    Product {
        key: ProductKey { sku: id("X"), country: id(country) },
        snapshot: Snapshot { active, published: true, warehouses, barcode: String::new() },
        as_of: at(0),
        changed_at: at(0),
        group: None,
        announced: true,
    }
}

/// Each warehouse's name, event id and countries.
fn directory(warehouses: &[(&str, &str, &str)]) -> Directory {
    let entry = |&(name, event_id, countries): &(&str, &str, &str)| {
        let countries = files::countries(countries).unwrap();
        (id(name), Warehouse { event_id: id(event_id), countries, ..Warehouse::new(id(name)) })
    };
    Directory(warehouses.iter().map(entry).collect())
}

#[test]
fn guarantee_11_no_step_places_or_releases_a_sku_that_has_a_bin() {
    use {State::*, Step::*};
    let why = WaitReason::UnknownWarehouse;
    let demands = [Demand::Wanted, Demand::Unserved(why), Demand::NotWanted, Demand::Unheard];
    for (state, steps) in [
        (Waiting, [Place, Wait(why), Become(Released), Become(Released)]),
        (Released, [Place, Wait(why), Stay, Stay]),
        (Assigned, [Stay, Become(Draining), Become(Draining), Become(Draining)]),
        (Draining, [Become(Assigned), Stay, Stay, Stay]),
    ] {
        assert_eq!(demands.map(|demand| assignment(state).step(demand)), steps, "{state}");
    }
}

#[test]
fn what_a_person_placed_stays_assigned_until_the_catalogue_speaks() {
    for origin in [Origin::Manual, Origin::Import] {
        let placed = Assignment { origin: Some(origin), ..assignment(State::Assigned) };
        assert_eq!(placed.step(Demand::Unheard), Step::Stay);
        assert_eq!(placed.step(Demand::NotWanted), Step::Become(State::Draining));
    }
}

#[test]
fn an_extra_bin_takes_the_place_of_a_vacated_home() {
    let mut it = Assignment { extra_bins: vec![id("B1"), id("B2")], ..assignment(State::Draining) };
    it.vacate(&id("A1"));
    assert_eq!((listed(it.bins()), it.last_bin.clone()), ("B1, B2".into(), Some(id("A1"))));
    it.move_home(id("B2"), Origin::Manual);
    assert_eq!((listed(it.bins()), it.last_bin), ("B2".into(), Some(id("B1"))));
}

#[test]
fn a_person_may_fill_more_bins_than_are_handed_out() {
    let blocked = |direction| Bin { blocked: Some(direction), ..bin("A") };
    for (bin, verdict, is_handed_out) in [
        (bin("A"), Ok(()), true),
        (Bin { max_skus: 2, occupants: 1, ..bin("A") }, Ok(()), true),
        (Bin { auto: false, ..bin("A") }, Ok(()), false),
        (blocked(Blocked::Out), Ok(()), false),
        (blocked(Blocked::In), Err(Misfit::Blocked), false),
        (blocked(Blocked::Both), Err(Misfit::Blocked), false),
        (Bin { occupants: 1, ..bin("A") }, Err(Misfit::Full), false),
        (Bin { retired: true, ..bin("A") }, Err(Misfit::Retired), false),
        (Bin { class: id("Frozen"), ..bin("A") }, Err(Misfit::Class(id("standard"), id("frozen"))), false),
    ] {
        let (class, best) = (StorageClass::default(), self::bin("B"));
        assert_eq!(bin.admits(Some(&class)), verdict);
        assert_eq!(
            Bin::choose(&class, Some(&bin), Some(&best)),
            Some(if is_handed_out { &bin } else { &best })
        );
    }
}

#[test]
fn a_class_is_assumed_only_where_that_is_no_guess() {
    let assumed = |classes: &[&str], default: Option<&str>| {
        let (classes, default_class) = (classes.iter().copied().map(id).collect(), default.map(id));
        Warehouse { mode: Mode::Auto, classes, default_class, ..Warehouse::new(id("W1")) }.class_for(None)
    };
    assert_eq!(assumed(&["standard"], None), Ok(id("standard")));
    assert_eq!(assumed(&["frozen"], None), Err(WaitReason::NoBinOfClass));
    assert_eq!(assumed(&["frozen", "standard"], None), Err(WaitReason::UnknownClass));
    assert_eq!(assumed(&["frozen", "standard"], Some("frozen")), Ok(id("frozen")));
    assert_eq!(Warehouse::new(id("W1")).class_for(None), Err(WaitReason::ManualMode));
}

#[test]
fn the_walk_goes_by_sequence_then_natural_order_then_bytes() {
    let huge = format!("A{}", "9".repeat(199));
    let labels =
        ["2", "10", "A", "A-1", "A0", "A01", "A1", "A1-2", "A1-10", "A1B", "a2", "A10", &huge, "AA", "b"];
    let numbered = [(0, "Z"), (2, "Y"), (256, "X2"), (256, "X10"), (u32::MAX, "W")];
    let numbered = numbered.map(|(number, code)| Bin { sequence: Some(number), ..bin(code) });
    let bins: Vec<_> = numbered.into_iter().chain(labels.map(bin)).collect();
    for pair in bins.windows(2) {
        assert!(pair[0].walk() < pair[1].walk(), "{} before {}", pair[0].code, pair[1].code);
    }
    assert!(
        bin("ü").walk() < WalkKey::off_the_walk(255)
            && WalkKey::off_the_walk(255) < WalkKey::off_the_walk(256)
    );
}

#[test]
fn the_walk_key_is_stored_and_so_never_changes() {
    assert_eq!(bin("A-010b").walk().0, b"\x01a-0\x0210b\0A-010b");
    assert_eq!(Bin { sequence: Some(258), ..bin("B") }.walk().0, b"\0\0\0\x01\x02b\0B");
    assert_eq!(WalkKey::off_the_walk(3).0, b"\x02\0\0\0\0\0\0\0\x03");
}

proptest! {
    #[test]
    fn numbers_in_labels_sort_as_numbers(a: (u16, u64), b: (u16, u64), width in 0..9_usize) {
        let (one, other) = (format!("R{}-{}", a.0 % 12, a.1), format!("r{:0width$}-{}", b.0 % 12, b.1));
        prop_assume!(a.1 != b.1);
        prop_assert_eq!(bin(&one).walk() < bin(&other).walk(), (a.0 % 12, a.1) < (b.0 % 12, b.1));
    }
}

#[test]
fn barcodes_are_indexed_as_one_item_and_never_rewritten() {
    for (barcode, key, problem) in [
        ("036000291452", "00036000291452", ""),
        ("0036000291452", "00036000291452", ""),
        (" 00036000291452\n", "00036000291452", ""),
        ("10036000291459", "10036000291459", ""),
        ("96385074", "00000096385074", ""),
        ("7501234567893", "07501234567893", ""),
        ("7501234567890", "7501234567890", "wrong check digit"),
        ("36000291452", "36000291452", "036000291452 is valid"),
        ("04252614", "04252614", "short form of 042100005264"),
        ("7.50123E+12", "7.50123E+12", "rounded by a spreadsheet"),
        ("INT-0042", "INT-0042", ""),
        ("", "", "no barcode"),
        ("a\0", "", "can't be scanned"),
    ] {
        let found = barcode_problem(barcode).unwrap_or_default();
        assert!(found.contains(problem) && found.is_empty() == problem.is_empty(), "{barcode}: {found}");
        assert_eq!(barcode_key(barcode).unwrap_or_default(), key);
    }
}

#[test]
fn one_id_can_be_several_buildings_and_a_named_country_goes_first() {
    let all = directory(&[("ANY", "1", "*"), ("MAD", "1", "es, fr"), ("MEX", "2", "MX")]);
    let meant = |country, event_id| all.resolve(&id(country), &id(event_id)).map(|it| it.name.as_str());
    assert_eq!([meant("FR", "1"), meant("MX", "1"), meant("MX", "2")], ["MAD", "ANY", "MEX"].map(Ok));
    assert_eq!(meant("ES", "2"), Err(WaitReason::CountryNotServed));
    assert_eq!(meant("MX", "MEX"), Err(WaitReason::UnknownWarehouse));
    assert_eq!(all.check(), Ok(()));
}

#[test]
fn no_event_may_mean_two_warehouses() {
    for (one, other, clash) in [("ES FR", "FR", "in FR"), ("", "ES *", "in every country")] {
        assert!(directory(&[("A", "1", one), ("B", "1", other)]).check().unwrap_err().contains(clash));
    }
}

#[test]
fn one_country_is_enough_to_want_a_sku_and_only_a_served_one_can_drain_it() {
    let (all, housed) = (directory(&[("W1", "W1", "ES FR")]), assignment(State::Assigned));
    let demand = |assignment, products: &[Product]| {
        all.demand(assignment, all.asked_of(products).remove(&id("W1")), products)
    };
    let listing = |country, active| product(country, active, &["W1"]);
    assert_eq!(
        demand(&housed, &[listing("CO", true), listing("ES", false), listing("FR", true)]),
        Demand::Wanted
    );
    assert_eq!(demand(&housed, &[listing("CO", true), listing("ES", false)]), Demand::NotWanted);
    assert_eq!(demand(&housed, &[listing("CO", true)]), Demand::Unheard);
    let waiting = assignment(State::Waiting);
    assert_eq!(demand(&waiting, &[listing("CO", true)]), Demand::Unserved(WaitReason::CountryNotServed));
}

#[test]
fn a_remark_is_refused_if_a_database_could_not_store_it() {
    assert_eq!(files::remark(" leak "), Ok("leak".into()));
    assert!(files::remark("a\0").is_err() && files::remark(&"x".repeat(501)).is_err());
}
