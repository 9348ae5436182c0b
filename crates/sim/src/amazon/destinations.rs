//! Where notifications go. Each selling region has destinations of its own.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::call::Call;
use super::query::invalid;
use super::reply::Reply;
use crate::accounts::event_source;
use crate::ids::Ids;
use crate::marketplace::Region;

const LONGEST_NAME: usize = 256;

/// A destination of the application.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Destination {
    pub id: String,
    /// The selling region that knows it.
    pub region: Region,
    pub name: String,
    pub resource: DestinationResource,
}

/// What a [`Destination`] points to.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum DestinationResource {
    /// A partner event source.
    EventBridge {
        account_id: String,
        /// The AWS region of the bus.
        aws_region: String,
        /// The source's name as Amazon reports it.
        source_name: String,
    },
    /// A queue, which can't take listing notifications.
    Sqs { arn: String },
}

impl DestinationResource {
    /// A partner event source with the name that `createDestination` would give it.
    pub fn event_bridge(account_id: &str, aws_region: &str) -> Self {
        let source_name = event_source(account_id);
        Self::EventBridge { account_id: account_id.into(), aws_region: aws_region.into(), source_name }
    }

    /// What no two destinations of a region can share.
    fn claim(&self) -> &str {
        match self {
            Self::EventBridge { account_id, .. } => account_id,
            Self::Sqs { arn } => arn,
        }
    }

    fn nearest_region(&self) -> Region {
        Region::nearest(match self {
            Self::EventBridge { aws_region, .. } => aws_region,
            Self::Sqs { arn } => arn.split(':').nth(3).unwrap_or_default(),
        })
    }
}

impl Destination {
    fn render(&self) -> Value {
        // The unused kind is an explicit null, as in Amazon's traffic though not in its model.
        let resource = match &self.resource {
            DestinationResource::EventBridge { account_id, aws_region, source_name } => json!({
                "eventBridge": { "name": source_name, "region": aws_region, "accountId": account_id },
                "sqs": null,
            }),
            DestinationResource::Sqs { arn } => json!({ "eventBridge": null, "sqs": { "arn": arn } }),
        };
        json!({ "destinationId": self.id, "name": self.name, "resource": resource })
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct NewDestination {
    name: String,
    resource_specification: Specification,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Specification {
    event_bridge: Option<Bus>,
    sqs: Option<Queue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Bus {
    account_id: String,
    region: String,
}

#[derive(Deserialize)]
struct Queue {
    arn: String,
}

impl Specification {
    fn checked(self) -> Result<DestinationResource, Reply> {
        let is_account = |id: &str| id.len() == 12 && id.bytes().all(|byte| byte.is_ascii_digit());
        match (self.event_bridge, self.sqs) {
            (Some(bus), None) if is_account(&bus.account_id) && !bus.region.is_empty() => {
                Ok(DestinationResource::event_bridge(&bus.account_id, &bus.region))
            }
            (None, Some(Queue { arn })) if arn.starts_with("arn:aws:sqs:") => {
                Ok(DestinationResource::Sqs { arn })
            }
            _ => Err(invalid("resourceSpecification")),
        }
    }
}

pub(super) struct Destinations {
    pub(super) all: Vec<Destination>,
    ids: Ids,
}

impl Destinations {
    pub(super) fn new(ids: Ids) -> Self {
        Self { all: Vec::new(), ids }
    }

    pub(super) fn find(&self, call: &Call, id: &str) -> Option<&Destination> {
        self.all.iter().find(|destination| destination.id == id && call.reaches(destination.region))
    }

    pub(super) fn list(&self, call: &Call) -> Reply {
        let payload: Value =
            self.all.iter().filter(|it| call.reaches(it.region)).map(Destination::render).collect();
        Reply::ok(&json!({ "payload": payload }))
    }

    pub(super) fn get(&self, call: &Call) -> Result<Reply, Reply> {
        let destination = self.find(call, &call.subject).ok_or_else(|| Reply::no_such("Destination"))?;
        Ok(Reply::ok(&json!({ "payload": destination.render() })))
    }

    pub(super) fn create(&mut self, call: &Call) -> Result<Reply, Reply> {
        let NewDestination { name, resource_specification } = call.json()?;
        let resource = resource_specification.checked()?;
        if !(1..=LONGEST_NAME).contains(&name.chars().count()) {
            return Err(invalid("name"));
        }
        let region = call.region.unwrap_or_else(|| resource.nearest_region());
        let clashes = |other: &&Destination| other.name == name || other.resource.claim() == resource.claim();
        if let Some(other) = self.all.iter().filter(|other| other.region == region).find(clashes) {
            return Err(Reply::conflict(&format!(
                "A destination for {} already exists",
                other.resource.claim()
            )));
        }
        Ok(Reply::ok(&json!({ "payload": self.add(region, name, resource).render() })))
    }

    pub(super) fn add(&mut self, region: Region, name: String, resource: DestinationResource) -> Destination {
        let destination = Destination { id: self.ids.uuid(), region, name, resource };
        self.all.push(destination.clone());
        destination
    }
}
