use serde_json::json;
use trueshelf_sim::{
    APPLICATION_ID, AWS_ACCOUNT_ID, CA, CLIENT_SECRET, DestinationResource, Effect, Fault, Operation, Region,
    Role,
};

use super::{
    ISSUES, SELLER_APPS_ID, STATUS, SUBSCRIPTIONS, add_destination, add_destination_of, deploy,
    with_aws_account,
};
use crate::rig::{Rig, SELLER, TOKEN, queue_section, side_by_side};

/// All is in place, but for `changes` to the queue.
fn wired(changes: &[(&str, &str)]) -> Rig {
    let rig = with_aws_account();
    rig.edit("enabled = false", "enabled = true");
    rig.list_healthy("MUG/RED");
    let destination = add_destination(&rig, AWS_ACCOUNT_ID, "us-east-1");
    for (kind, version) in SUBSCRIPTIONS {
        rig.amazon.add_subscription(Region::Na, SELLER, kind, version, &destination);
    }
    deploy(&rig, "us-east-1", changes);
    rig
}

/// Gives the destination that it had.
fn unsubscribe(rig: &Rig, kind: &str) -> String {
    let subscription =
        rig.amazon.subscriptions().into_iter().find(|it| it.notification_type == kind).unwrap();
    rig.amazon.remove_subscription(&subscription.id);
    subscription.destination_id
}

#[track_caller]
fn assert_names(rig: &Rig, problem: &str, fix: &str) {
    let report = rig.run("doctor --json").exits(1).never_says(CLIENT_SECRET).never_says("Atzr|").json();
    let named = report["checks"].as_array().unwrap().iter().any(|check| {
        let has = |field: &str, words| check[field].as_str().is_some_and(|text| text.contains(words));
        check["verdict"] == "failed" && has("detail", problem) && has("fix", fix)
    });
    assert!(named && report["ok"] == false, "no {problem:?} with {fix:?} in {report:#}");
}

#[test]
fn a_sound_set_up_passes_and_is_left_untouched() {
    let rig = wired(&[]);
    rig.run("migrate").exits(0);
    let queue = rig.sqs.queue("events-us-east-1").unwrap();
    queue.send(rig.list_healthy("CUP"));

    rig.run("doctor").exits(0).prints("takes writes").prints("Every link holds.").never_says("Fix:");
    assert_eq!((queue.stats().receives, rig.amazon.calls_to(Operation::CreateReport)), (0, 0));
    assert_eq!(rig.amazon.calls().gets, 1);
    assert_eq!(rig.json(&["status"])["listings"], 0);
}

#[test]
fn the_product_listing_role_is_enough() {
    let rig = wired(&[]);
    rig.amazon.set_roles(SELLER, &[Role::ProductListing]);
    rig.run("doctor").exits(0).prints("it may order the all-listings report").never_says("Fix:");
}

#[test]
fn a_get_that_gave_no_listing_is_not_called_a_read() {
    let rig = wired(&[]);
    rig.amazon.fault(Fault::new(Effect::NotFound).on(Operation::Get));
    rig.run("doctor").exits(0).prints("a get said 404").prints("1 warning").never_says("one was read");

    rig.amazon.clear_faults();
    rig.amazon.fault(Fault::new(Effect::Throttle).on(Operation::Get));
    rig.run("doctor").exits(0).prints("was throttled").prints("Every link holds.").never_says("one was read");
}

#[test]
fn what_may_be_meant_is_only_a_warning() {
    let rig = wired(&[]);
    rig.amazon.fault(Fault::new(Effect::Forbidden).on(Operation::GetReports));
    rig.sqs.queue("events-us-east-1-dead").unwrap().send("{}");
    let doctor =
        rig.run("doctor").exits(0).prints("Product Listing role").prints("Fix: Run `trueshelf recover`.");
    doctor.prints("see the 2 warnings");

    rig.configure(rig.config().split("[[amazon.sellers]]").next().unwrap());
    rig.run("doctor").exits(0).prints("has no seller");
}

#[test]
fn each_mistake_in_the_configuration_or_at_amazon_is_named_with_its_fix() {
    type Case = (fn(&Rig), &'static str, &'static str);
    let cases: &[Case] = &[
        (|rig| rig.append("colour = 1"), "unknown field `colour`", "Correct the file"),
        (|rig| rig.edit(&format!("{TOKEN:?}"), "{ env = 'UNSET' }"), "UNSET is not set", "Set it"),
        (|rig| rig.edit("shelf.db", "absent/shelf.db"), "can't be created", "Make its folder"),
        (|rig| rig.write("shelf.db", "SKU,bin\n".repeat(200)), "not a database", "Check `database`"),
        (|rig| rig.append("[retention]\nidentities = '2d'"), "under 15 days", "Raise it"),
        (|rig| rig.edit("[amazon]\n", "[amazon]\nclient_secret_expires = 2020-01-01\n"), "secret", "Rotate"),
        (|rig| rig.edit(CLIENT_SECRET, "mistyped"), "invalid_client", "`client_secret`"),
        (|rig| rig.amazon.rotate_secret("the-next"), "secret has expired", "Rotate it"),
        (
            |rig| {
                rig.amazon.fault(Fault::new(Effect::ServerError).on(Operation::GetMarketplaceParticipations))
            },
            "can't be reached, or is failing",
            "Check the network",
        ),
        (|rig| rig.amazon.revoke(SELLER), "invalid_grant", "authorise the application again"),
        (
            |rig| rig.edit(&format!("id = {SELLER:?}"), "id = 'A2OTHER'"),
            "can't read its listings",
            "this seller's",
        ),
        (|rig| rig.amazon.set_roles(SELLER, &[Role::Pricing]), "403", "Product Listing role"),
        (|rig| rig.amazon.set_marketplaces(SELLER, &[CA]), "doesn't sell in US", "`marketplaces`"),
        (|rig| rig.edit(APPLICATION_ID, "amzn1.sp.solution.other"), APPLICATION_ID, "`application_id`"),
        (|rig| add_destination_of(rig, "444455556666", SELLER_APPS_ID), SELLER_APPS_ID, "`application_id`"),
        (|rig| rig.edit(&format!("{AWS_ACCOUNT_ID:?}"), "'444455556666'"), "AWS account", "`aws_account_id`"),
        (|rig| rig.edit("[\"US\"]", "['US']\nsubscriptions = ['old']"), "isn't trusted", "`subscriptions`"),
        (|rig| drop(unsubscribe(rig, STATUS)), "isn't subscribed to LISTINGS_ITEM_STATUS", "trueshelf setup"),
        (
            |rig| {
                drop(rig.amazon.add_subscription(
                    Region::Na,
                    SELLER,
                    ISSUES,
                    "1.0",
                    &unsubscribe(rig, ISSUES),
                ))
            },
            "only to version 1.0",
            "trueshelf setup",
        ),
        (
            |rig| {
                let resource = DestinationResource::Sqs { arn: rig.sqs.create_queue("orders").arn() };
                let queue = rig.amazon.add_destination(Region::Na, "orders", resource);
                unsubscribe(rig, STATUS);
                rig.amazon.add_subscription(Region::Na, SELLER, STATUS, "1.0", &queue);
            },
            "no EventBridge destination",
            "Delete that subscription",
        ),
        (|rig| rig.edit(":events-us-east-1\"", ":evnets\""), "NonExistentQueue", "It doesn't exist"),
        (|rig| rig.append("carries = 'catalog'"), "isn't FIFO", ".fifo queue"),
        (
            |rig| {
                let attributes = [("FifoQueue", "true"), ("ContentBasedDeduplication", "true")];
                let queue = rig.sqs.create_queue_with("products.fifo", &attributes).unwrap();
                rig.append(&(queue_section(&queue.arn()) + "carries = 'catalog'"));
            },
            "content-based deduplication",
            "Turn ContentBasedDeduplication off",
        ),
    ];
    side_by_side(cases, |(spoil, problem, fix)| {
        let rig = wired(&[]);
        spoil(&rig);
        assert_names(&rig, problem, fix);
    });
}

#[test]
fn each_wrong_setting_of_a_queue_is_named_with_its_fix() {
    let dead = format!("arn:aws:sqs:us-east-1:{AWS_ACCOUNT_ID}:events-us-east-1-dead");
    let impatient = json!({"deadLetterTargetArn": dead, "maxReceiveCount": "1"}).to_string();
    let cases = [
        (("Policy", ""), "nothing will arrive", "Allow sqs:SendMessage"),
        (("KmsMasterKeyId", "alias/aws/sqs"), "EventBridge can't use", "SQS-managed encryption"),
        (("VisibilityTimeout", "0"), "visibility timeout", "VisibilityTimeout to 30"),
        (("RedrivePolicy", ""), "no redrive policy", "dead-letter queue"),
        (("RedrivePolicy", &*impatient), "maxReceiveCount is 1", "5 or more"),
        (("MessageRetentionPeriod", "1209600"), "no longer than it does", "MessageRetentionPeriod"),
    ];
    side_by_side(&cases, |(change, problem, fix)| assert_names(&wired(&[*change]), problem, fix));
}
