//! Amazon's notifications and normalised records, in any wrapper and layout.
#![no_main]

use std::sync::LazyLock;

use trueshelf_core::event::{Event, Record, Scope, SellerScope, Verdict, decode};
use trueshelf_fuzz::events::{assert_no_secret, check_held, each_record, in_sns, respelled};

const SELLER: &str = "A1SELLER";
const MARKETPLACES: [&str; 2] = ["ATVPDKIKX0DER", "A2EUQ1WTGCTBG2"];

static SCOPE: LazyLock<Scope> = LazyLock::new(|| {
    let marketplaces = MARKETPLACES.map(|id| id.parse().unwrap()).into();
    Scope {
        application_id: Some("app".to_owned()),
        ignore_types: vec!["ORDER_CHANGE".to_owned()],
        sellers: [(SELLER.parse().unwrap(), vec![SellerScope { marketplaces, ..Default::default() }])].into(),
        ..Scope::default()
    }
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    each_record(input, |record| match decode(record, &SCOPE) {
        Verdict::Accept(event) => check(&event),
        Verdict::Hold(held) => check_held(&held, record),
        Verdict::Ignore => {}
    })
});

fn check(event: &Event) {
    assert_eq!(event.seller_id.as_str(), SELLER);
    assert!(!event.marketplace_ids.is_empty());
    assert!(event.marketplace_ids.iter().all(|id| MARKETPLACES.contains(&id.as_str())));
    assert_no_secret(&event.body);

    // However it comes again, it is a duplicate.
    for again in [event.body.clone(), in_sns(&event.body)].into_iter().chain(respelled(&event.body)) {
        match decode(Record::whole(&again), &SCOPE) {
            Verdict::Accept(again) => assert_eq!(&Event { body: event.body.clone(), ..again }, event),
            other => panic!("accepted once, and then {other:?}"),
        }
    }
}
