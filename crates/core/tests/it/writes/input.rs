//! The short form, the envelope around Amazon's bodies, and the limits.

use trueshelf_core::write::{MAX_CHECKS, Want};

use super::*;

fn checks(text: impl ToString) -> Result<Vec<NewCheck>, Problems> {
    checks_in(&[US], &text.to_string(), &Defaults::default(), 0)
}

#[track_caller]
fn refused(text: impl ToString, words: &str) {
    let problems = checks(text).unwrap_err().to_string();
    assert!(problems.contains(words), "{problems}");
}

fn short() -> Value {
    json!({"sku": "LAMP", "price": "21.50"})
}

#[test]
fn the_short_form_is_the_same_alone_in_an_array_in_lines_and_as_a_table() {
    let line = json!({"id": "r-17", "batch": "night", "seller": SELLER, "marketplace": "us", "sku": "LAMP",
                      "price": 21.5, "accepted_at": at(-5), "deadline": "30m"});
    let alone = checks(format!("{line:#}")).unwrap().remove(0);
    assert_eq!((&alone.key, alone.accepted_at, alone.deadline.as_secs()), (&key(), Some(at(-5)), 1800));
    assert_eq!(alone.wants, [Want::price("21.50".parse().unwrap(), None)]);

    let table = format!("id,batch,sku,price,accepted_at,deadline\nr-17,night,LAMP,21.50,{},30m\n", at(-5));
    for text in [format!("[{line}]"), format!("\u{feff}\r\n{line}\r\n{line}\r\n"), table] {
        assert_eq!(NewCheck { row: alone.row, ..checks(&text).unwrap().remove(0) }, alone, "{text}");
    }
}

#[test]
fn amazons_body_is_taken_under_its_key_or_beside_the_others() {
    let wrapped = price_patch(21.5).with("sku", "LAMP");
    let bare = wrapped["patch"].clone().with("answer", json!({"sku": "LAMP", "status": "ACCEPTED"}));
    let document = feed(&[price_patch(21.5)]);
    let expected = checks(wrapped).unwrap().remove(0).wants;
    for write in [bare, json!({"feed": document}), document] {
        assert_eq!(checks(write).unwrap()[0].wants, expected);
    }
}

#[test]
fn a_feeds_id_names_each_of_its_messages() {
    let named = checks(json!({"id": "f7", "feed": feed(&[price_patch(21.0), price_patch(22.0)])})).unwrap();
    assert_eq!(named.iter().map(|it| it.id.as_ref().unwrap().as_str()).collect::<Vec<_>>(), ["f7-1", "f7-2"]);
}

#[test]
fn a_sku_and_an_answer_can_come_apart_from_one_write_only() {
    let answer = br#"{"sku": "LAMP", "status": "ACCEPTED", "submissionId": "f1"}"#;
    let parts = Parts { sku: "LAMP".parse().ok(), answer: Some(answer) };
    let read = |text: String| write::read(text.as_bytes(), &Options::default(), &parts, at(0));
    let sent = read(price_patch(21.5)["patch"].to_string()).unwrap().rows.remove(0).1;
    assert_eq!(sent.answer.unwrap().submission_id.as_deref(), Some("f1"));
    for text in
        [format!("{0}\n{0}", short()), "sku,price\nLAMP,1".to_owned(), short().with("sku", "MUG").to_string()]
    {
        assert!(read(text).is_err());
    }
}

#[test]
fn every_bad_line_is_named_and_none_is_taken() {
    let lines = format!("{}\n{{\"sku\": \n\n{}\n", short(), short().with("price", "free"));
    let problems = checks(lines).unwrap_err();
    assert_eq!(problems.errors.iter().map(|it| it.row).collect::<Vec<_>>(), [Some(2), Some(4)]);
    refused(json!([short(), short(), short().with("price", 0)]), "row 3: `price`");
    refused(format!("# tonight\n{}", short()), "row 1: it is not JSON");
    refused(format!("[{},", short()), "broken or cut short");
}

#[test]
fn a_bad_check_says_what_is_wrong() {
    for (write, words) in [
        (short().without("sku"), "no `sku`"),
        (short().without("price"), "says nothing of what was written"),
        (short().with("dead_line", "5m"), "\"dead_line\" has no use here"),
        (short().with("price", "21,50"), "is not a price"),
        (short().with("currency", "dollars"), "such as USD"),
        (short().with("quantity", -1), "0 or more"),
        (short().with("quantity", 1.5), "whole number"),
        (short().with("quantity", 1).with("channel", "AMAZON_NA"), "that Amazon ships"),
        (short().with("delete", true), "only one of"),
        (short().with("deadline", "30"), "with its unit"),
        (short().with("deadline", "8d"), "at most 7 days"),
        (short().with("accepted_at", "2027-01-15 08:00"), "with its offset"),
        (short().with("accepted_at", at(HOUR).to_string()), "in the future"),
        (short().with("accepted_at", at(-31 * 24 * HOUR).to_string()), "over 30 days ago"),
        (short().with("seller", "A2OTHER"), "is not configured"),
        (short().with("marketplace", "CA"), "not configured for \"CA\"; try US"),
        (short().with("answer", json!({"sku": "MUG", "status": "ACCEPTED"})), "names \"MUG\""),
        (replace("color", json!([{"value": "x".repeat(70_000)}])).with("sku", "LAMP"), "over 64 KiB"),
        (json!([]), "no write to check"),
    ] {
        refused(write, words);
    }
    refused(r#"{"sku": "LAMP", "price": 1, "price": 2}"#, "twice");
    refused(format!("{}\n", short()).repeat(600), "row 501: over 500 writes are of the SKU");
    refused("{}\n".repeat(MAX_CHECKS + 1), "over 100000 writes");
}

#[test]
fn only_stock_may_leave_out_the_store_where_there_are_several() {
    let of = |stores, write: Value| {
        checks_in(stores, &write.with("sku", "LAMP").to_string(), &Defaults::default(), 0)
    };
    assert_eq!(of(&[US, CA], json!({"quantity": 1})).unwrap()[0].stores.len(), 2);
    for problems in [of(&[US, CA], price("1")), of(&[US, DE], json!({"quantity": 1}))] {
        assert!(problems.unwrap_err().to_string().contains("names no `marketplace`"));
    }
}
