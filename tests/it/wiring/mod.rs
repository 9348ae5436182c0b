//! The first hour: `init`, `setup` and `doctor`.

mod doctor;
mod init;
mod report;
mod setup;

use serde_json::json;
use trueshelf_sim::{AWS_ACCOUNT_ID, DestinationResource, Operation, Region};

use crate::rig::{Rig, queue_section};

const STATUS: &str = "LISTINGS_ITEM_STATUS_CHANGE";
const ISSUES: &str = "LISTINGS_ITEM_ISSUES_CHANGE";
const SUBSCRIPTIONS: [(&str, &str); 3] =
    [(STATUS, "1.0"), (ISSUES, "2023-12-13"), ("LISTINGS_ITEM_MFN_QUANTITY_CHANGE", "1.0")];
/// An application's id of another family than the simulator's.
const SELLER_APPS_ID: &str = "amzn1.sellerapps.app.00000000-0000-4000-8000-000000000002";

/// A rig that `setup` can start on. Amazon forgives it for running again sooner than a person could.
pub(crate) fn with_aws_account() -> Rig {
    use Operation::*;
    let rig = Rig::new();
    rig.edit("[amazon]\n", &format!("[amazon]\naws_account_id = \"{AWS_ACCOUNT_ID}\"\n"));
    for operation in [GetDestinations, CreateDestination, GetSubscription, CreateSubscription] {
        rig.amazon.set_quota(operation, 100.0, 100);
    }
    rig
}

fn add_destination(rig: &Rig, aws_account: &str, aws_region: &str) -> String {
    rig.amazon.add_destination(
        Region::Na,
        "earlier",
        DestinationResource::event_bridge(aws_account, aws_region),
    )
}

fn add_destination_of(rig: &Rig, aws_account: &str, application: &str) {
    let resource = DestinationResource::EventBridge {
        account_id: aws_account.to_owned(),
        aws_region: "us-east-1".to_owned(),
        source_name: format!("aws.partner/sellingpartnerapi.amazon.com/{aws_account}/{application}"),
    };
    rig.amazon.add_destination(Region::Na, application, resource);
}

/// Makes and configures a queue as the template would, but for `changes`. An empty value leaves its attribute out.
fn deploy(rig: &Rig, aws_region: &str, changes: &[(&str, &str)]) {
    let name = format!("events-{aws_region}");
    let dead = rig.sqs.create_queue_with(&format!("{name}-dead"), &[("MessageRetentionPeriod", "604800")]);
    let dead = dead.unwrap().arn();
    let allow = json!({"Effect": "Allow", "Principal": {"Service": "events.amazonaws.com"}, "Action": "sqs:SendMessage"});
    let (policy, redrive) =
        (json!({"Statement": [allow]}).to_string(), json!({"deadLetterTargetArn": dead}).to_string());
    let mut attributes =
        std::collections::BTreeMap::from([("Policy", &*policy), ("RedrivePolicy", &*redrive)]);
    attributes.extend(changes.iter().copied());
    attributes.retain(|_, value| !value.is_empty());
    rig.sqs.create_queue_with(&name, &Vec::from_iter(attributes)).unwrap();
    rig.append(&queue_section(&format!("arn:aws:sqs:{aws_region}:{AWS_ACCOUNT_ID}:{name}")));
    rig.append(&format!("dead_letters = [{dead:?}]\n"));
}
