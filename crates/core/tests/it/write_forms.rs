//! What Amazon's bodies, a feed and a table each ask for.

use jiff::Timestamp;
use rust_xlsxwriter::{Format, Workbook};
use serde_json::{Value, json};
use trueshelf_core::sheet::{Options, Remedy, Table};
use trueshelf_core::write::forms::{feed, request, table};
use trueshelf_core::write::{Sent, Want};

const US: &str = "ATVPDKIKX0DER";
const OFFER: &str = "purchasable_offer";
const STOCK: &str = "fulfillment_availability";
const CHANNEL: &str = "fulfillment_channel_code";

fn schedule(amount: impl Into<Value>) -> Value {
    json!([{"schedule": [{"value_with_tax": amount.into()}]}])
}

fn op(op: &str, attribute: &str, entry: Value) -> Value {
    json!({"op": op, "path": format!("/attributes/{attribute}"), "value": [entry]})
}

fn patched(patches: &[Value]) -> Result<Vec<Want>, String> {
    request::patch(&json!({"productType": "PRODUCT", "patches": patches})).map(|asked| asked.wants)
}

fn price(amount: &str, currency: Option<&str>) -> Want {
    Want::price(amount.parse().unwrap(), currency.map(String::from))
}

fn attribute(name: &str, entry: Value, part: Option<&str>, value: Value) -> Want {
    let entry = serde_json::from_value(entry).unwrap();
    Want::Attribute { name: name.into(), entry, part: part.map(String::from), value }
}

#[test]
fn a_put_wants_the_listing_and_each_field_that_it_sent() {
    let title = json!([{"value": "Mug", "language_tag": "en_US", "marketplace_id": US}]);
    let offers = json!([
        {"currency": "USD", "our_price": schedule(400)},
        {"audience": "B2B", "our_price": schedule("380.0")},
    ]);
    let stock = json!([{CHANNEL: "DEFAULT", "quantity": "5", "lead_time_to_ship_max_days": 2}]);
    let asked =
        request::put(&json!({"attributes": {"item_name": title, OFFER: offers, STOCK: stock}})).unwrap();
    assert_eq!(asked.marketplace.unwrap().as_str(), US);
    let wants = [
        Want::Creation,
        attribute(STOCK, json!({CHANNEL: "DEFAULT"}), Some("lead_time_to_ship_max_days"), json!(2)),
        Want::quantity(5),
        attribute("item_name", json!({"language_tag": "en_US"}), None, title),
        price("400.00", Some("USD")),
        Want::Price { amount: "380".parse().unwrap(), currency: None, audience: "B2B".into() },
    ];
    assert_eq!(asked.wants, wants);
}

#[test]
fn a_sale_or_a_bound_that_is_sent_empty_is_wanted_gone() {
    let entry = json!({"discounted_price": [], "minimum_seller_allowed_price": null});
    let gone = |part| attribute(OFFER, json!({"audience": "ALL"}), Some(part), Value::Null);
    let wants = patched(&[op("replace", OFFER, entry)]).unwrap();
    assert_eq!(wants, [gone("discounted_price"), gone("minimum_seller_allowed_price")]);
}

#[test]
fn a_price_with_a_date_can_only_be_recorded() {
    let later = json!([{"schedule": [{"value_with_tax": 20, "start_at": "2030-01-01"}]}]);
    let wants = patched(&[op("replace", OFFER, json!({"our_price": later}))]).unwrap();
    assert_eq!(wants, [attribute(OFFER, json!({"audience": "ALL"}), Some("our_price"), later)]);
}

#[test]
fn naming_amazons_channel_wants_the_sellers_own_gone_and_no_quantity() {
    let amazons = op("add", STOCK, json!({CHANNEL: "AMAZON_NA", "quantity": 10}));
    let wants = [
        attribute(STOCK, json!({CHANNEL: "AMAZON_NA"}), None, json!([{CHANNEL: "AMAZON_NA"}])),
        attribute(STOCK, json!({CHANNEL: "DEFAULT"}), None, Value::Null),
    ];
    assert_eq!(patched(&[amazons.clone(), op("delete", STOCK, json!({CHANNEL: "DEFAULT"}))]).unwrap(), wants);
    assert_eq!(patched(&[amazons]).unwrap(), wants);
    assert_eq!(patched(&[op("delete", STOCK, json!({CHANNEL: "AMAZON_NA"}))]).unwrap().len(), 1);
}

#[test]
fn of_two_patches_that_contradict_each_other_the_later_counts() {
    let set = |amount: u32| op("replace", OFFER, json!({"our_price": schedule(amount)}));
    let delete = op("delete", OFFER, json!({"marketplace_id": US}));
    assert_eq!(patched(&[set(20), set(30)]).unwrap(), [price("30", None)]);
    assert_eq!(patched(&[delete.clone(), set(30)]).unwrap(), [price("30", None)]);
    assert_eq!(
        patched(&[set(30), delete]).unwrap(),
        [attribute(OFFER, json!({"audience": "ALL"}), None, Value::Null)]
    );
    let color = op("add", "color", json!({"value": "red", "language_tag": "en_US"}));
    let no_color = json!({"op": "delete", "path": "/attributes/color"});
    assert_eq!(patched(&[color, no_color]).unwrap(), [attribute("color", json!({}), None, Value::Null)]);
}

#[test]
fn a_bad_patch_is_named_with_its_fault() {
    let good = op("replace", "color", json!({"value": "red", "marketplace_id": US}));
    for (bad, why) in [
        (op("move", OFFER, json!({})), "`op` must be"),
        (op("add", "purchasable_offer/0", json!({})), "a whole attribute"),
        (op("add", "color", json!("red")), "an array of objects"),
        (json!({"op": "add", "path": "/attributes/color"}), "an array of objects"),
        (op("add", OFFER, json!({"our_price": 21.5})), "value_with_tax"),
        (op("add", OFFER, json!({"our_price": schedule("21,50")})), "not a price"),
        (op("add", STOCK, json!({"quantity": -1})), "a whole number"),
        (op("add", "size", json!({"marketplace_id": "A2EUQ1WTGCTBG2"})), r#"both "US" and "CA""#),
    ] {
        let error = patched(&[good.clone(), bad]).unwrap_err();
        assert!(error.starts_with("patch 2: ") && error.contains(why), "{error}");
    }
    assert!(patched(&[]).is_err() && request::put(&json!([])).is_err());
}

#[test]
fn an_answer_is_an_acceptance_or_a_refusal_and_never_a_preview() {
    let issue = json!({"code": 90220, "severity": "ERROR", "message": "No.", "attributeNames": ["brand"]});
    let with = |status| {
        request::answer(&json!({"sku": "MUG", "status": status, "submissionId": "f1", "issues": [issue]}))
    };
    let (sku, refusal) = with("INVALID").unwrap();
    assert_eq!(
        (sku.unwrap().as_str(), refusal.is_accepted, refusal.submission_id.as_deref()),
        ("MUG", false, Some("f1"))
    );
    assert_eq!((&*refusal.issues[0].code, &*refusal.issues[0].attribute_names[0]), ("90220", "brand"));
    assert!(with("ACCEPTED").unwrap().1.is_accepted);
    assert!(with("VALID").unwrap_err().contains("preview"));
    assert!(
        request::answer(&json!({"errors": [{"code": "QuotaExceeded"}]}))
            .unwrap_err()
            .contains("QuotaExceeded")
    );
}

fn document() -> Value {
    let stock = json!({CHANNEL: "DEFAULT", "quantity": 3});
    let offer = json!({"marketplace_id": US, "our_price": schedule(21.5)});
    json!({"header": {"sellerId": "A1", "version": "2.0"}, "messages": [
        {"messageId": 1, "sku": "MUG", "operationType": "DELETE"},
        {"messageId": 2, "sku": "JUG", "operationType": "PARTIAL_UPDATE", "attributes": {STOCK: [stock]}},
        {"messageId": 3, "sku": "CUP", "operationType": "UPDATE", "attributes": {STOCK: [stock]}},
        {"messageId": 7, "sku": "POT", "operationType": "PATCH", "patches": [op("replace", OFFER, offer)]},
    ]})
}

fn report(issue: Value, processed: u32, accepted: u32) -> Value {
    json!({
        "header": {"sellerId": "A1", "version": "2.0", "feedId": "501"},
        "issues": [issue],
        "summary": {"messagesProcessed": processed, "messagesAccepted": accepted},
    })
}

fn accepted(table: &Table<Sent>) -> Vec<bool> {
    table.rows.iter().map(|(_, sent)| sent.answer.as_ref().unwrap().is_accepted).collect()
}

#[test]
fn each_of_a_feeds_messages_is_a_write_in_the_store_that_any_names() {
    let Table { rows, notes } = feed::read(&document(), None).unwrap();
    let wants: Vec<_> = rows.iter().map(|(number, sent)| (*number, sent.wants.clone())).collect();
    let expected = [
        (1, vec![Want::Deletion]),
        (2, vec![Want::quantity(3)]),
        (3, vec![Want::Creation, Want::quantity(3)]),
        (7, vec![price("21.50", None)]),
    ];
    assert_eq!((wants, notes), (expected.into(), Vec::new()));
    for (_, sent) in rows {
        assert_eq!((sent.seller.unwrap().as_str(), sent.marketplace.unwrap().as_str()), ("A1", US));
        assert_eq!((sent.id, sent.answer), (None, None));
    }
}

#[test]
fn a_report_refuses_the_messages_that_have_an_error_even_one_that_makes_no_sense() {
    let mut document = document();
    document["messages"][1]["attributes"] = json!(5);
    assert_eq!(feed::read(&document, None).unwrap_err().errors[0].row, Some(2));
    let error = json!({"messageId": 2, "severity": "ERROR", "message": "No.", "attributeName": STOCK});
    let table = feed::read(&document, Some(&report(error, 4, 3))).unwrap();
    assert_eq!(accepted(&table), [true, false, true, true]);
    assert_eq!(table.rows[1].1.answer.as_ref().unwrap().issues[0].attribute_names, [STOCK]);
    assert_eq!(table.rows[3].1.id.as_ref().unwrap().as_str(), "501-7");
}

#[test]
fn an_error_of_the_whole_feed_refuses_every_message_unless_some_were_accepted() {
    let error = json!({"severity": "ERROR", "message": "The feed broke off."});
    let mut unread = report(error.clone(), 0, 0);
    unread["header"]["sellerId"] = json!("");
    assert_eq!(accepted(&feed::read(&document(), Some(&unread)).unwrap()), [false; 4]);
    let partial = feed::read(&document(), Some(&report(error, 2, 2))).unwrap();
    assert_eq!(accepted(&partial), [true; 4]);
    assert!(partial.notes[0].contains("broke off") && partial.notes[1].contains("2 of the 4"));
}

#[test]
fn a_report_of_another_feed_or_with_no_feed_is_refused() {
    let mut of_another_seller = report(json!({}), 4, 4);
    of_another_seller["header"]["sellerId"] = json!("A2");
    for other in [
        of_another_seller,
        report(json!({"messageId": 5}), 4, 4),
        report(json!({"messageId": 1, "sku": "JUG"}), 4, 4),
        report(json!({}), 5, 5),
    ] {
        assert!(feed::read(&document(), Some(&other)).unwrap_err().to_string().contains("another feed"));
        assert!(feed::read(&other, None).unwrap_err().to_string().contains("give the feed too"));
    }
    let mut repeated = document();
    repeated["messages"][1]["messageId"] = json!(1);
    assert!(feed::read(&repeated, None).unwrap_err().to_string().contains("`messageId` 1"));
}

fn read(file: impl AsRef<[u8]>) -> Result<Table<Sent>, String> {
    table::read(file.as_ref(), &Options::default(), Timestamp::UNIX_EPOCH).map_err(|it| it.to_string())
}

fn typed(price: &str) -> Result<Vec<Want>, String> {
    Ok(read(format!("sku\tprice\nMUG\t{price}"))?.rows.remove(0).1.wants)
}

#[test]
fn a_price_is_read_as_people_type_it() {
    for (text, amount, currency) in [
        ("21.5", "21.50", None),
        ("21,50", "21.50", None),
        (".99", "0.99", None),
        ("$ 1,299.00", "1299", None),
        ("$21.50 usd", "21.50", Some("USD")),
        ("1.299,00\u{a0}€", "1299", Some("EUR")),
        ("1\u{202f}299,5 zł", "1299.50", Some("PLN")),
        ("₹1,23,456.00", "123456", Some("INR")),
        ("1,234,567", "1234567", None),
        ("¥1,980", "1980", Some("JPY")),
        ("21.5000", "21.50", None),
        ("21.499999999999996", "21.50", None),
    ] {
        assert_eq!(typed(text), Ok(vec![price(amount, currency)]), "{text}");
    }
}

#[test]
fn a_price_that_is_in_doubt_is_refused_with_its_row() {
    for (text, why) in [
        ("1,299", "thousands or decimals"),
        ("1.299", "thousands or decimals"),
        ("21.9891", "over two decimals"),
        ("€5 USD", "both EUR and USD"),
        ("#REF!", "a formula's error"),
    ]
    .into_iter()
    .chain(
        ["0", "-5", "(5)", "5%", "free", "1.2.3", "12 34", "1e3", "5-6", "5.5x5", ","]
            .map(|it| (it, "above zero")),
    ) {
        let error = typed(text).unwrap_err();
        assert!(error.starts_with("row 2: `price`") && error.contains(why), "{text}: {error}");
    }
}

#[test]
fn a_table_as_people_save_it_gives_what_a_clean_one_does() {
    let sents = |table: Table<Sent>| Vec::from_iter(table.rows.into_iter().map(|(_, sent)| sent));
    let clean = sents(read("sku,price,quantity\n007,21.50,\nJUG,9,0\n").unwrap());
    assert_eq!(
        [&clean[0].wants[..], &clean[1].wants],
        [&[price("21.5", None)][..], &[price("9", None), Want::quantity(0)]]
    );

    let saved = "\u{feff}Night run;;;\r\n\r\nLine;Seller SKU;New Price;QTY\r\n1;'007;21,50;\r\n2;CUP;;\r\n3;JUG;9;0,0\r\n";
    let saved = read(saved).unwrap();
    assert!(saved.notes[0].contains("Line") && saved.notes[1].starts_with("Row 5 was left out"));
    assert_eq!(sents(saved), clean);

    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    let money = Format::new().set_num_format("[$$-409]#,##0.00");
    sheet.write_row(0, 0, ["SKU", "Price", "Quantity"]).unwrap().write_column(1, 0, ["007", "JUG"]).unwrap();
    sheet.write_column_with_format(1, 1, [21.5, 9.0], &money).unwrap().write(2, 2, 0).unwrap();
    assert_eq!(sents(read(workbook.save_to_buffer().unwrap()).unwrap()), clean);
}

#[test]
fn a_row_can_say_all_that_the_short_form_can() {
    let header = "sku,price,currency,id,batch,seller,marketplace,accepted_at,deadline";
    let table =
        read(format!("{header}\nMUG,\"1,980\",jpy,w1,night,A1,jp,2026-03-02T10:00+01:00,30m")).unwrap();
    let expected = Sent {
        id: "w1".parse().ok(),
        batch: "night".parse().ok(),
        seller: "A1".parse().ok(),
        marketplace: "A1VC38T7YXB528".parse().ok(),
        accepted_at: "2026-03-02T09:00Z".parse().ok(),
        deadline: Some(std::time::Duration::from_mins(30)),
        ..Sent::new("MUG".parse().unwrap(), vec![price("1980", Some("JPY"))])
    };
    assert_eq!(table.rows, [(2, expected)]);
}

#[test]
fn a_table_with_nothing_to_check_says_why() {
    let unmapped = table::read(b"sku,preis\nMUG,5", &Options::default(), Timestamp::UNIX_EPOCH).unwrap_err();
    assert_eq!(unmapped.remedy, Some(Remedy::MapColumn("price")));
    assert_eq!(read("sku,price\nMUG,").unwrap_err(), "no row has a price or a quantity");
    let errors = read("sku,quantity\nMUG,1.5\n,2").unwrap_err();
    assert!(errors.starts_with("row 2: `quantity`") && errors.ends_with("row 3: `sku` is empty"), "{errors}");
}
