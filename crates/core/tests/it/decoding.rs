//! Forms, types and limits.

use serde_json::{Value, json};
use trueshelf_core::event::HeldReason::{Malformed, Secret, TooLarge, UnsupportedType};
use trueshelf_core::event::{Form, NotificationKind, Record, Scope, Verdict, decode};
use trueshelf_core::listing::Claim;
use trueshelf_core::{MAX_JSON_BYTES, MAX_JSON_DEPTH};

use crate::support::*;

#[test]
fn a_notification_names_its_listing_and_its_times() {
    let event = accepted(status());
    assert_eq!((event.seller_id.as_str(), event.sku.as_str()), (SELLER, "LAMP"));
    assert_eq!(event.marketplace_ids, [US.parse().unwrap()]);
    assert_eq!(event.event_time, "2026-05-01T08:00:00.25Z".parse().ok());
    assert_eq!(event.publish_time, "2026-05-01T08:10:00Z".parse().ok());
    assert_eq!(serde_json::from_slice::<Value>(&event.body).unwrap(), status());
}

#[test]
fn each_supported_type_and_version_is_accepted() {
    for (message, kind) in [
        (status(), NotificationKind::Status),
        (status().with("NotificationType", "LISTINGS_ITEM_STATUS_CHANGED"), NotificationKind::Status),
        (issues(), NotificationKind::Issues),
        (issues().with("PayloadVersion", "1.0"), NotificationKind::Issues),
        (quantity(), NotificationKind::Quantity),
        (normalised(), NotificationKind::Status),
        (normalised().with("schema_version", 1.0), NotificationKind::Status),
        (normalised().with("notification_type", "listing_issues_changed"), NotificationKind::Issues),
    ] {
        assert_eq!(accepted(&message).kind, kind, "{message}");
    }
}

#[test]
fn another_type_or_version_is_held() {
    for message in [
        status().with("NotificationType", "ORDER_CHANGE"),
        status().with("PayloadVersion", "2023-12-13"),
        status().with("NotificationType", "LISTINGS_ITEM_STATUS_CHANGED").with("PayloadVersion", "2.0"),
        status().with("NotificationType", "LISTINGS_ITEM_STATUS_CHANGED").without("PayloadVersion"),
        issues().with("PayloadVersion", "2023-12-23"),
        quantity().with("PayloadVersion", 2),
        normalised().with("notification_type", "order_changed"),
        normalised().with("schema_version", 2),
    ] {
        assert_eq!(reason(&message), UnsupportedType, "{message}");
    }
}

#[test]
fn only_listed_types_and_versions_are_ignored() {
    let ignore_types = ["ORDER_CHANGE", "LISTINGS_ITEM_ISSUES_CHANGE@1.0", "order_changed"];
    let scope = Scope { ignore_types: ignore_types.map(String::from).into(), ..scope() };
    for message in [
        json!({"NotificationType": "ORDER_CHANGE"}),
        issues().with("PayloadVersion", "1.0"),
        normalised().with("notification_type", "order_changed"),
    ] {
        assert_eq!(verdict(&scope, &message), Verdict::Ignore, "{message}");
    }
    assert_eq!(accepted_in(&scope, issues()).kind, NotificationKind::Issues);
}

#[test]
fn ignoring_either_spelling_of_the_status_type_ignores_both() {
    let spellings = ["LISTINGS_ITEM_STATUS_CHANGE", "LISTINGS_ITEM_STATUS_CHANGED"];
    for listed in spellings {
        let scope = Scope { ignore_types: vec![listed.to_owned()], ..scope() };
        for sent in spellings {
            let message = status().with("NotificationType", sent);
            assert_eq!(verdict(&scope, message), Verdict::Ignore, "{listed} listed, {sent} sent");
        }
    }
}

#[test]
fn report_06_only_the_routing_fields_are_required() {
    let least = json!({
        "NotificationType": "LISTINGS_ITEM_STATUS_CHANGE",
        "Payload": {"SellerId": SELLER, "Sku": "LAMP", "MarketplaceId": US},
        "NotificationMetadata": {"ApplicationId": APP, "NotificationId": "n-1"},
    });
    let event = accepted(least);
    assert_eq!((event.claim, event.event_time, event.identity.subscription.as_str()), (None, None, ""));
}

#[test]
fn unknown_fields_new_enum_values_and_unreadable_times_pass() {
    let message = status().with("Payload/Status", ["BUYABLE", "FEATURED"]).with("Payload/Novel", json!({}));
    let event = accepted(message.with("EventTime", "yesterday"));
    assert_eq!(event.claim, Some(Claim::Status { buyable: true, discoverable: false }));
    assert_eq!(event.event_time, None);
}

#[test]
fn a_payload_becomes_a_claim() {
    let enforcements = vec!["LISTING_SUPPRESSED".to_owned(), "SEARCH_SUPPRESSED".to_owned()];
    let no_issues = issues().with("Payload/Severities", ["NONE"]).without("Payload/EnforcementActions");
    for (message, claim) in [
        (status().with("Payload/Status", json!([])), Claim::Status { buyable: false, discoverable: false }),
        (status().with("Payload/Status", ["DELETED"]), Claim::Deleted),
        (issues(), Claim::Issues { error: true, warning: true, enforcements }),
        (no_issues, Claim::Issues { error: false, warning: false, enforcements: Vec::new() }),
        (quantity(), Claim::Quantity { channel: "DEFAULT".to_owned(), quantity: 7 }),
    ] {
        assert_eq!(accepted(message).claim, Some(claim));
    }
}

#[test]
fn a_missing_or_unusable_routing_field_is_malformed() {
    for path in ["Payload", "Payload/SellerId", "Payload/Sku", "NotificationMetadata/NotificationId"] {
        assert_eq!(reason(status().without(path)), Malformed, "no {path}");
        for value in [json!(null), json!(7), json!(""), json!(" "), json!("a\0b"), json!("x".repeat(1025))] {
            assert_eq!(reason(status().with(path, value.clone())), Malformed, "{path} = {value}");
        }
    }
}

#[test]
fn a_sku_is_taken_exactly_as_sent() {
    for sku in [" LAMP ", "lamp", "A/B%2F+C", "ランプ", "\"{[\n", &"x".repeat(1024)] {
        assert_eq!(accepted(status().with("Payload/Sku", sku)).sku.as_str(), sku);
    }
}

#[test]
fn a_routing_field_with_two_values_is_malformed() {
    assert_eq!(reason(status().with("Payload/SKU", "OTHER")), Malformed);
    assert_eq!(reason(status().to_string().replace(r#""Sku":"#, r#""Sku":"OTHER","Sku":"#)), Malformed);
    assert_eq!(accepted(status().with("Payload/SKU", "LAMP")).sku.as_str(), "LAMP");
}

#[test]
fn a_normalised_record_has_each_of_its_keys_and_no_other() {
    assert_eq!(accepted(normalised()).identity.form, Form::Normalised);
    for key in normalised().as_object().unwrap().keys() {
        assert_eq!(reason(normalised().without(key)), Malformed, "no {key}");
    }
    for message in [
        normalised().with("receipt_handle", "r-1").to_string(),
        normalised().without("sku").with("SKU", "LAMP").to_string(),
        normalised().with("event_time", "2026-05-01T08:00:00").to_string(),
        normalised().with("payload", json!([])).to_string(),
        normalised().to_string().replace(r#""sku":"#, r#""sku":"LAMP","sku":"#),
        normalised().to_string().replace(r#""note":"#, r#""note":1,"note":"#),
    ] {
        assert_eq!(reason(&message), Malformed, "{message}");
    }
}

#[test]
fn guarantee_07_what_is_not_an_event_is_held_with_its_bytes() {
    let overwrapped = sns(&sns(&sns(&status()))).to_string();
    let trailed = format!("{} x", status());
    let hollow = sns(&status()).with("Message", "hello").to_string();
    let texts = ["", "{}", "[]", "null", "{\"a\":", "\0", &overwrapped, &trailed, &hollow];
    for bytes in texts.map(str::as_bytes).into_iter().chain([b"{\"a\":\"\xff\"}".as_slice()]) {
        let Verdict::Hold(held) = decode(Record::whole(bytes), &scope()) else { panic!("{bytes:?} passed") };
        assert_eq!((held.reason, held.body.as_deref()), (Malformed, Some(bytes)));
    }
}

#[test]
fn guarantee_07_an_event_over_a_mebibyte_is_held_cut_short() {
    assert_eq!(accepted(padded(status(), MAX_JSON_BYTES)).kind, NotificationKind::Status);
    let over = padded(status(), MAX_JSON_BYTES + 1);
    let held = held(&over);
    assert_eq!((held.reason, held.body.as_deref()), (TooLarge, Some(&over.as_bytes()[..64 << 10])));
}

#[test]
fn an_event_may_be_64_levels_deep_and_no_more() {
    assert_eq!(accepted(status().with("deep", nested(MAX_JSON_DEPTH - 1))).kind, NotificationKind::Status);
    let over = status().with("deep", nested(MAX_JSON_DEPTH));
    for message in [over.to_string(), sns(&over).to_string(), "{\"a\":".repeat(10_000)] {
        let held = held(message);
        assert_eq!(held.reason, Malformed);
        assert!(held.detail.contains("64 levels"), "{}", held.detail);
    }
}

#[test]
fn a_byte_order_mark_is_no_part_of_a_message() {
    assert_eq!(accepted(format!("\u{feff}{}", status())), accepted(status()));
}

fn rotation(payload: Value) -> Value {
    status().with("NotificationType", "APPLICATION_OAUTH_CLIENT_NEW_SECRET").with("Payload", payload)
}

#[test]
fn guarantee_07_a_secret_is_held_without_its_bytes_in_any_wrapper() {
    let ignoring = Scope { ignore_types: vec!["APPLICATION_OAUTH_CLIENT_NEW_SECRET".to_owned()], ..scope() };
    for payload in [
        json!({"newClientSecret": "hush"}),
        json!({"client_secret": "hush"}),
        json!({"value": "amzn1.oa2-cs.v1.hush"}),
        json!({"value": "Atzr|hush"}),
    ] {
        for message in by_every_route(&rotation(payload)) {
            let text = message.to_string();
            // Some serialisers write a quote inside a string as a Unicode escape.
            let escaped = text.replace("\\\"", "\\u0022");
            for text in [&text, &escaped, &text[..text.len() - 1], &format!("{message:#}")] {
                let held = held_in(&ignoring, text);
                assert_eq!((held.reason, &held.body), (Secret, &None), "{text}");
                assert!(!held.detail.contains("hush"));
            }
        }
    }
}

#[test]
fn a_secret_is_found_however_it_is_escaped() {
    let escaped = |text: &str| text.bytes().map(|byte| format!("\\u{byte:04x}")).collect::<Vec<_>>().concat();
    for payload in [
        r#"{"newClient\u005fSecret": "hush"}"#.to_owned(),
        "{\"clientSecret\"\r\n\t: \"hush\"}".to_owned(),
        format!(r#"{{"value": "{}"}}"#, escaped("amzn1.oa2-cs.v1.hush")),
    ] {
        let wrapped = json!({"Type": "Notification", "Message": payload}).to_string();
        let twice = format!(r#"{{"Type": "Notification", "Message": "{}"}}"#, escaped(&payload));
        for text in [payload, wrapped, twice] {
            let held = held(text.clone());
            assert_eq!((held.reason, held.body), (Secret, None), "{text}");
        }
    }
}

#[test]
fn a_secret_in_an_oversized_utf16_or_otherwise_good_event_is_not_kept() {
    let event = status().with("ClientSecret", "hush");
    let wide = event.to_string().chars().flat_map(|c| [c, '\0']).collect();
    for message in [event.to_string(), wide, padded(event, MAX_JSON_BYTES + 1)] {
        let held = held(message);
        assert_eq!((held.reason, held.body), (Secret, None));
    }
}

#[test]
fn a_mere_mention_of_a_secret_is_not_one() {
    let message = status().with("Payload/Sku", "CLIENT_SECRET").with("clientSecretExpiryTime", "soon");
    for message in by_every_route(&message) {
        assert_eq!(accepted(message).sku.as_str(), "CLIENT_SECRET");
    }
}

#[test]
fn a_detail_is_short_and_inert_whatever_the_message_says() {
    let noisy = format!("\u{1b}[2J\n{}", "é".repeat(5000));
    for path in ["NotificationType", "PayloadVersion", "NotificationMetadata/ApplicationId"] {
        let detail = held(status().with(path, noisy.as_str())).detail;
        assert!(detail.len() < 400 && !detail.contains(char::is_control), "{detail}");
    }
}
