//! What makes two deliveries one notification, or one held message.

use serde_json::Value;
use trueshelf_core::MAX_JSON_BYTES;
use trueshelf_core::event::{Digest, Held, Record, Verdict, decode};

use crate::support::*;

fn digests(message: impl ToString) -> (Digest, Digest) {
    let event = accepted(message);
    (event.identity.digest(), event.fingerprint)
}

#[test]
fn guarantee_03_a_notification_is_the_same_by_any_route() {
    for bare in [status(), issues(), quantity()] {
        for message in by_every_route(&bare) {
            assert_eq!(accepted(&message), accepted(&bare), "{message}");
        }
    }
}

#[test]
fn report_07_key_case_makes_no_difference() {
    fn camel(json: Value) -> Value {
        let Value::Object(members) = json else { return json };
        members.into_iter().map(|(key, value)| (key[..1].to_lowercase() + &key[1..], camel(value))).collect()
    }
    assert_eq!(digests(camel(issues())), digests(issues()));
    assert_eq!(accepted(camel(issues())).claim, accepted(issues()).claim);
}

#[test]
fn guarantee_03_content_is_compared_in_canonical_form() {
    let reordered = |json: Value| {
        let members = json.as_object().unwrap().iter().rev().map(|(key, value)| format!("{key:?}:{value}"));
        format!("{{{}}}", members.collect::<Vec<_>>().join(","))
    };
    for message in [
        format!("{:#}", status()),
        reordered(status()),
        status().to_string().replace("LAMP", "\\u004cAMP"),
        status().with("NotificationMetadata/PublishTime", "2027-01-01T00:00:00Z").to_string(),
        status().with("Payload/Status", ["DISCOVERABLE", "BUYABLE"]).to_string(),
        status().with("Payload/Asin", Value::Null).to_string(),
        status().with("PayloadVersion", 1.0).to_string(),
        status().with("EventTime", "2026-05-01T10:00:00.25+02:00").to_string(),
        status().with("NotificationType", "LISTINGS_ITEM_STATUS_CHANGED").to_string(),
    ] {
        assert_eq!(digests(&message), digests(status()), "{message}");
    }
    let shuffled = issues()
        .with("Payload/Severities", ["WARNING", "ERROR"])
        .with("Payload/EnforcementActions", ["SEARCH_SUPPRESSED", "LISTING_SUPPRESSED"]);
    assert_eq!(digests(shuffled), digests(issues()));
    assert_eq!(digests(reordered(normalised())), digests(normalised()));
}

#[test]
fn guarantee_03_other_content_keeps_the_identity_and_changes_the_fingerprint() {
    for (original, changed) in [
        (status(), status().with("Payload/Sku", "lamp")),
        (status(), status().with("Payload/MarketplaceId", CA)),
        (status(), status().with("Payload/Status", ["BUYABLE"])),
        (status(), status().with("EventTime", "2026-05-01T08:00:00.251Z")),
        (status().with("Steps", [1, 2]), status().with("Steps", [2, 1])),
        (normalised(), normalised().with("payload/note", "else")),
    ] {
        let (original, other) = (digests(original), digests(&changed));
        assert!(original.0 == other.0 && original.1 != other.1, "{changed}");
    }
}

#[test]
fn each_part_of_an_identity_tells_notifications_apart() {
    let ids = |subscription: &str, id: &str| {
        status()
            .with("NotificationMetadata/SubscriptionId", subscription)
            .with("NotificationMetadata/NotificationId", id)
    };
    let messages = [
        ids("sub-1", "n-1"),
        ids("sub-2", "n-1"),
        ids("sub-1", "N-1"),
        ids("sub-1n", "-1"),
        normalised(),
        normalised().with("source", "elsewhere"),
    ];
    let identities: std::collections::BTreeSet<_> = messages.iter().map(|one| digests(one).0).collect();
    assert_eq!(identities.len(), messages.len());
}

#[test]
fn a_held_notification_is_one_message_by_any_route() {
    let stray = status().with("Payload/MarketplaceId", DE);
    for message in by_every_route(&stray) {
        assert_eq!(held(message).digest, held(&stray).digest);
    }
    assert_ne!(held(stray.clone().with("Payload/Sku", "OTHER")).digest, held(stray).digest);
}

#[test]
fn an_oversized_message_is_one_message_whether_it_came_whole_or_streamed() {
    let text = padded(status(), MAX_JSON_BYTES + 10);
    let streamed = Record { bytes: &text.as_bytes()[..MAX_JSON_BYTES], length: text.len(), line: 3 };
    let Verdict::Hold(streamed) = decode(streamed, &scope()) else { panic!("not held") };
    assert_eq!(streamed.digest, held(text).digest);
}

/// If this fails, every stored notification would come again as new or as a conflict.
#[test]
fn stored_digests_never_change() {
    let digests = [
        digests(status()).0,
        digests(status()).1,
        digests(issues()).1,
        digests(quantity().with("Odd", serde_json::json!([1.5, -2, true, "é\n"]))).1,
        digests(normalised()).0,
        digests(normalised()).1,
        held("junk").digest,
        held(status().with("Payload/MarketplaceId", DE)).digest,
        Held::conflict(&accepted(status())).digest,
    ];
    assert_eq!(
        digests.map(|digest| format!("{:032x}", u128::from_be_bytes(digest.0))),
        [
            "06c0a3dde336e74f3d084e479bcb7857",
            "cd73e66b78f455d33c8cce596937c7c8",
            "526af52728950dd43bcd85d9fe05c079",
            "24e76b237379f543c9a1672df58cabe7",
            "b738448c67341a516ab1e60a5f9fac86",
            "f067e8d49da609a163f254449839e823",
            "4c83f7c002ef31a54e08a3216896f9ee",
            "4786d3759dcb09828ffbeb0db1ed27d1",
            "1d9fd51a3e542f432a5cea06f93e4c50"
        ]
    );
}
