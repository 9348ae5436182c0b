use std::collections::BTreeSet;

use nix::sys::signal::Signal;
use trueshelf_sim::{APPLICATION_ID, AWS_ACCOUNT_ID, DestinationResource, Effect, Fault, Operation, Region};

use super::{
    ISSUES, SELLER_APPS_ID, STATUS, SUBSCRIPTIONS, add_destination, add_destination_of, deploy,
    with_aws_account,
};
use crate::rig::{Process, Rig, SELLER, seller_section, side_by_side, until};

const EUROPEAN: &str = "A2EUROPEAN";
const TEMPLATE: &str = "trueshelf-stack.yaml";

fn two_regions() -> Rig {
    let rig = with_aws_account();
    rig.amazon.add_seller(EUROPEAN);
    rig.append(&seller_section(EUROPEAN).replace("\"US\"", "\"DE\", \"FR\""));
    rig
}

fn creates(rig: &Rig) -> u64 {
    rig.amazon.calls_to(Operation::CreateDestination) + rig.amazon.calls_to(Operation::CreateSubscription)
}

#[track_caller]
fn assert_wired(rig: &Rig) {
    let (destinations, subscriptions) = (rig.amazon.destinations(), rig.amazon.subscriptions());
    assert_eq!((destinations.len(), subscriptions.len()), (2, 6));
    for (seller, aws_region) in [(SELLER, "us-east-1"), (EUROPEAN, "eu-west-1")] {
        let bus = DestinationResource::event_bridge(AWS_ACCOUNT_ID, aws_region);
        let destination = destinations.iter().find(|it| it.resource == bus).unwrap();
        let own =
            subscriptions.iter().filter(|it| it.seller == seller && it.destination_id == destination.id);
        let own: BTreeSet<_> = own.map(|it| (&*it.notification_type, &*it.payload_version)).collect();
        assert_eq!(own, SUBSCRIPTIONS.into());
    }
    assert!(rig.read(TEMPLATE).contains(&format!("amazon.com/{AWS_ACCOUNT_ID}/{APPLICATION_ID}")));
    assert_eq!(rig.amazon.calls_to(Operation::NotSimulated), 0, "it tried to delete something");
}

#[test]
fn each_region_is_subscribed_once_its_queue_is_in_place_and_twice_changes_nothing() {
    let rig = two_regions();
    rig.run("setup --dry-run").exits(0).prints("Destination for EU create").prints("nothing was changed");
    assert!(creates(&rig) == 0 && !rig.path(TEMPLATE).exists());

    let first = rig.run("setup").exits(1).complains("The plan:").prints("deploy --region eu-west-1");
    first.prints(&format!("arn:aws:sqs:us-east-1:{AWS_ACCOUNT_ID}:trueshelf-listing-events"));
    assert_eq!((rig.amazon.destinations().len(), rig.amazon.subscriptions().len()), (2, 0));

    deploy(&rig, "us-east-1", &[]);
    rig.run("setup").exits(1).prints("deploy --region eu-west-1").never_says("--region us-east-1");
    assert!(rig.amazon.subscriptions().iter().map(|it| &it.seller).eq([SELLER; 3]));

    deploy(&rig, "eu-west-1", &[]);
    rig.run("setup").exits(0).prints("All is in place");
    assert_eq!(rig.json(&["setup"])["done"], true);
    assert_eq!(creates(&rig), 8);
    assert_wired(&rig);
}

#[test]
fn killed_at_any_call_it_can_be_run_again() {
    let (rig, setup) = (two_regions(), ["setup", "--assume-ready"]);
    rig.cli(&setup).exits(0);
    assert_wired(&rig);

    // A call that only looks has no effect to be before or after.
    let mut cuts = Vec::new();
    for (call, request) in (1..).zip(rig.amazon.requests()) {
        let hang = Fault::new(Effect::Hang).on_any_operation().nth(call);
        if matches!(request.operation, Operation::CreateDestination | Operation::CreateSubscription) {
            cuts.push(hang.clone().after_effect());
        }
        cuts.push(hang);
    }
    side_by_side(&cuts, |cut| {
        let rig = two_regions();
        rig.amazon.fault(cut.clone());
        let process = Process::spawn(&mut rig.command(&setup));
        until("the call hangs", || rig.amazon.requests().iter().any(|request| request.status == 0));
        process.stop(Signal::SIGKILL);
        rig.cli(&setup).exits(0);
        assert_wired(&rig);
    });
}

#[test]
fn report_10_a_conflict_after_a_lost_answer_is_adopted() {
    let rig = two_regions();
    for operation in [Operation::CreateDestination, Operation::CreateSubscription] {
        rig.amazon.fault(Fault::new(Effect::ServerError).on(operation).times(1).after_effect());
    }
    rig.run("setup --assume-ready").exits(0);
    assert_eq!(rig.amazon.requests().iter().filter(|request| request.status == 409).count(), 2);
    assert_wired(&rig);
}

#[test]
fn what_exists_is_adopted_or_left_as_it_is() {
    let rig = with_aws_account();
    let ours = add_destination(&rig, AWS_ACCOUNT_ID, "us-east-2");
    rig.amazon.add_subscription(Region::Na, SELLER, STATUS, "1.0", &ours);
    rig.amazon.add_subscription(Region::Na, SELLER, ISSUES, "1.0", &ours);
    rig.amazon.set_numeric_payload_versions(true);
    let edited = b"# Edited in Notepad, by Ren\xe9\n";
    rig.write(TEMPLATE, edited);

    let waiting = rig.run("setup").exits(1).prints("deploy --region us-east-2").prints("left as it is");
    waiting.prints(&format!("EventSource=aws.partner/sellingpartnerapi.amazon.com/{AWS_ACCOUNT_ID}/"));
    deploy(&rig, "us-east-2", &[]);
    rig.run("setup").exits(0).prints(&ours);
    assert_eq!((creates(&rig), rig.amazon.subscriptions().len()), (2, 4));
    assert_eq!(std::fs::read(rig.path(TEMPLATE)).unwrap(), edited);
}

#[test]
fn a_second_aws_account_gets_its_own_destination() {
    let rig = with_aws_account();
    rig.run("setup").exits(1);
    rig.edit(AWS_ACCOUNT_ID, "444455556666");
    rig.run("setup").exits(1).prints("Destination for NA created");
    assert_eq!(rig.amazon.destinations().len(), 2);
}

#[test]
fn report_08_no_one_is_subscribed_to_an_sqs_destination_and_a_subscription_to_one_stays() {
    let rig = with_aws_account();
    let arn = rig.sqs.create_queue("orders").arn();
    let queue = rig.amazon.add_destination(Region::Na, "orders", DestinationResource::Sqs { arn });
    rig.amazon.add_subscription(Region::Na, SELLER, STATUS, "1.0", &queue);

    rig.run("setup --assume-ready")
        .exits(1)
        .prints("goes to another destination")
        .prints("put right what failed");
    let subscriptions = rig.amazon.subscriptions();
    assert!(subscriptions.iter().map(|it| it.destination_id == queue).eq([true, false, false]));
    assert!(rig.amazon.requests().iter().all(|request| ![400, 501].contains(&request.status)));
}

#[test]
fn report_09_no_one_is_subscribed_while_events_would_be_lost() {
    let cases: [(&[_], _, _); 3] = [
        (&[("Policy", "")], true, "doesn't let EventBridge send"),
        (&[("KmsMasterKeyId", "alias/aws/sqs")], true, "can't use the key"),
        (&[], false, "has no bus or rule yet"),
    ];
    for (changes, has_destination, words) in cases {
        let rig = with_aws_account();
        if has_destination {
            add_destination(&rig, AWS_ACCOUNT_ID, "us-east-1");
        }
        deploy(&rig, "us-east-1", changes);
        rig.run("setup").exits(1).prints(words).prints("NOT finished");
        assert_eq!(rig.amazon.subscriptions(), []);
    }
}

#[test]
fn one_sellers_refusal_holds_up_no_other() {
    let rig = two_regions();
    rig.amazon.revoke(SELLER);
    rig.run("setup --assume-ready").exits(1).prints("authorise the application again");
    assert!(rig.amazon.subscriptions().iter().map(|it| &it.seller).eq([EUROPEAN; 3]));
}

#[test]
fn a_mistake_is_named_before_anything_is_made() {
    Rig::new().run("setup").exits(2).complains("`aws_account_id`");
    let rig = with_aws_account();
    rig.run("setup --aws-region Virginia").exits(2).complains("such as us-east-1");

    let not_found = Effect::Reply { status: 404, body: String::new() };
    rig.amazon.fault(Fault::new(not_found).on(Operation::GetDestinations).times(1));
    rig.run("setup").exits(1).complains("answered 404");

    add_destination(&rig, AWS_ACCOUNT_ID, "us-east-1");
    rig.edit(APPLICATION_ID, "amzn1.sp.solution.another");
    rig.run("setup --assume-ready").exits(1).complains("correct `application_id`");

    rig.amazon.rotate_secret("the-next-secret");
    rig.run("setup").exits(1).complains("client secret has expired").complains("Rotate it");
    assert!(creates(&rig) == 0 && !rig.path(TEMPLATE).exists());
}

#[test]
fn an_application_id_of_any_family_must_be_the_configured_one() {
    let rig = with_aws_account();
    add_destination_of(&rig, AWS_ACCOUNT_ID, SELLER_APPS_ID);
    rig.run("setup --assume-ready").exits(1).complains(SELLER_APPS_ID).complains("correct `application_id`");
    assert_eq!(creates(&rig), 0);

    rig.edit(APPLICATION_ID, SELLER_APPS_ID);
    rig.run("setup --assume-ready").exits(0);
}

#[test]
fn a_region_that_shares_anothers_destination_is_found_in_place() {
    let rig = two_regions();
    let shared = add_destination(&rig, AWS_ACCOUNT_ID, "us-east-1");
    for (seller, (kind, version)) in
        [SELLER, EUROPEAN].into_iter().flat_map(|it| SUBSCRIPTIONS.map(|kind| (it, kind)))
    {
        rig.amazon.add_subscription(Region::Na, seller, kind, version, &shared);
    }
    deploy(&rig, "us-east-1", &[]);

    rig.run("setup").exits(0).prints("All is in place").never_says("deleteSubscriptionById");
    assert_eq!(creates(&rig), 0);
}
