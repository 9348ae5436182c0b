//! The examples of `docs/destinations.md`, as they stand there.

use trueshelf_sim::{AmazonOptions, Issue, Listing};

use super::receiver::Receiver;
use crate::cluster::postgres::Schema;
use crate::rig::{Node, Rig, until};

const MANUAL: &str = include_str!("../../../docs/destinations.md");

/// The example whose destination has this name.
fn example(name: &str) -> String {
    let blocks = MANUAL.split("```toml").skip(1).map(|rest| rest.split("```").next().unwrap());
    let mut sections = blocks.flat_map(|block| block.split("[[destinations]]"));
    format!("\n[[destinations]]{}", sections.find(|it| it.contains(&format!("name = {name:?}"))).unwrap())
}

fn start(rig: &Rig, slack: &Receiver) -> Node {
    Node::start(rig.command(&["run"]).env("SLACK_WEBHOOK_URL", &slack.url))
}

fn the_slack_example_catches_every_suppression(rig: &Rig) {
    let slack = Receiver::willing();
    rig.edit("[http]", "[http]\npublic_url = 'https://shelf.example.com'");
    rig.append(&example("team"));
    let node = start(rig, &slack);
    let issue = |enforcement: Option<&str>| {
        vec![Issue {
            enforcement: enforcement.map(str::to_owned),
            ..Issue::error("18027", "The image is missing")
        }]
    };
    let healthy = Listing::default();
    let sold_out = Listing { buyable: false, quantity: Some(0), ..healthy.clone() };
    let earlier_states = [
        ("WAS-HEALTHY", Some(healthy.clone())),
        ("WAS-SOLD-OUT", Some(sold_out.clone())),
        ("WAS-WARNED", Some(Listing { issues: issue(None), ..healthy.clone() })),
        ("WAS-UNKNOWN", None),
    ];
    node.push(
        earlier_states.iter().filter_map(|(sku, was)| Some(rig.list(sku, was.clone()?))).collect::<String>(),
    );
    node.await_clean();

    let suppress = |(sku, was): &(&str, Option<Listing>)| {
        rig.list(
            sku,
            Listing {
                buyable: false,
                issues: issue(Some("LISTING_SUPPRESSED")),
                ..was.clone().unwrap_or_default()
            },
        )
    };
    let sell_outs = (0..15).map(|number| rig.list(&format!("SKU-{number}"), sold_out.clone()));
    node.push(sell_outs.chain(earlier_states.iter().map(suppress)).collect::<String>());
    until("each suppression is named, with its cause", || {
        let messages = slack.taken();
        let lines: Vec<_> = messages.iter().flat_map(|it| it["text"].as_str().unwrap().lines()).collect();
        let is_named = |sku| {
            lines.iter().any(|line| line.contains(sku) && line.contains("Amazon: The image is missing"))
        };
        earlier_states.iter().all(|(sku, _)| is_named(sku))
    });
    assert!(
        slack
            .taken()
            .iter()
            .all(|it| it["blocks"].to_string().contains("https://shelf.example.com/listings/show?"))
    );
}

#[test]
fn the_manuals_slack_example_catches_every_suppression() {
    the_slack_example_catches_every_suppression(&Rig::new());
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn the_same_on_postgres() {
    let database = Schema::new();
    the_slack_example_catches_every_suppression(&Rig::on(&database.url, AmazonOptions::default()));
}

#[test]
fn the_manuals_other_examples_load_and_its_report_can_be_tried_at_once() {
    let rig = Rig::new();
    let slack = Receiver::willing();
    rig.append(
        &(example("stock") + &example("weekly"))
            .replace(r#"{ env = "SLACK_WEBHOOK_URL" }"#, &format!("{:?}", slack.url)),
    );
    rig.run("destinations test weekly --report").exits(0);
    rig.run("destinations test stock --report").exits(1).complains("no `report`");
    let text = slack.taken()[0]["text"].as_str().unwrap().to_owned();
    assert!(text.starts_with("Report for A1EXAMPLESELLER, ") && text.contains("(Europe/Berlin)"), "{text}");
}
