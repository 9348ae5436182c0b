//! Destinations and subscriptions. No destination is ever deleted: one made anew may never associate again.

use std::sync::Arc;

use http::{Request, StatusCode};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use trueshelf_core::Region;

use crate::error::{ApiError, describe, doubtful};
use crate::listings::encoded;
use crate::login::{AccessToken, Grant, log_in};
use crate::permit::{parsed, with_retries};
use crate::refusal::RefusalCause;
use crate::transport::{send_request, send_with_token};
use crate::{Account, CallError, Client, Operation};

#[derive(Deserialize)]
struct Wrapped<T> {
    payload: T,
}

/// Where Amazon sends an application's notifications.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Destination {
    #[serde(rename = "destinationId")]
    pub id: String,
    resource: Resource,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Resource {
    event_bridge: Option<Source>,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
struct Source {
    name: Option<String>,
    #[serde(flatten)]
    target: EventBridge,
}

/// A partner event source.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EventBridge {
    pub account_id: String,
    pub region: String,
}

impl Destination {
    /// None for a queue, to which Amazon sends no listing's notification.
    pub fn event_bridge(&self) -> Option<&EventBridge> {
        self.resource.event_bridge.as_ref().map(|source| &source.target)
    }

    /// The application's id, where the source's name ends in one. Its events will carry that id.
    ///
    /// Amazon's models give ids no pattern, and it has several families of them, so one is known by its place.
    pub fn application(&self) -> Option<&str> {
        let source = self.resource.event_bridge.as_ref()?;
        // Amazon has shown the name both with and without `aws.partner/` and the account.
        let (_, path) = source.name.as_deref()?.split_once("sellingpartnerapi.amazon.com/")?;
        path.rsplit('/').next().filter(|id| !id.is_empty() && *id != source.target.account_id)
    }
}

/// An application's destinations in one selling region.
pub struct Destinations {
    client: Arc<Client>,
    url: String,
    token: AccessToken,
}

impl Client {
    /// Logs in as the application itself.
    pub async fn destinations(self: &Arc<Self>, region: Region) -> Result<Destinations, CallError> {
        let token = log_in(&*self.transport, &self.application, Grant::Notifications).await;
        Ok(Destinations {
            token: token.map_err(|refused| CallError::Refused(refused.explain()))?,
            url: format!("{}/notifications/v1", self.application.host(region)),
            client: self.clone(),
        })
    }
}

impl Destinations {
    pub async fn list(&self) -> Result<Vec<Destination>, CallError> {
        self.call_json(None).await?.ok_or_else(|| doubtful("it has no list of destinations"))
    }

    /// Makes one; none if Amazon has such a one already.
    pub async fn create(&self, name: &str, target: &EventBridge) -> Result<Option<Destination>, CallError> {
        self.call_json(Some(&json!({"name": name, "resourceSpecification": {"eventBridge": target}}))).await
    }

    /// Deletes one seller's subscription. One that is already gone is no error.
    pub async fn delete_subscription(&self, kind: &str, id: &str) -> Result<(), CallError> {
        let url = format!("{}/subscriptions/{kind}/{}", self.url, encoded(id));
        with_retries(|| async {
            match send_request(&*self.client.transport, &self.token.header, Request::delete(&url), None)
                .await?
            {
                response if response.status().is_success() => Ok(()),
                response => parsed::<Value>(response).map(drop),
            }
        })
        .await
    }

    /// These calls are too few to need a bucket: a 429 is simply waited out.
    async fn call_json<T: DeserializeOwned>(&self, body: Option<&Value>) -> Result<Option<T>, CallError> {
        let call = || async {
            let response = send_with_token(
                &*self.client.transport,
                &self.token.header,
                format!("{}/destinations", self.url),
                body,
            )
            .await?;
            match response.status() {
                StatusCode::FORBIDDEN if ApiError::of(&response).is_secret_expired() => {
                    Err(CallError::Refused(RefusalCause::ClientSecretExpired.explain()))
                }
                // As from a wrong host. It must not pass for a destination that exists.
                StatusCode::NOT_FOUND => Err(CallError::Rejected(describe(&response))),
                _ => parsed(response),
            }
        };
        Ok(with_retries(call).await?.map(|Wrapped { payload }| payload))
    }
}

/// One seller's subscription to one type and version.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Subscription {
    #[serde(rename = "subscriptionId")]
    pub id: String,
    #[serde(rename = "destinationId")]
    pub destination: String,
}

impl Account {
    /// The seller's subscription, if it has one.
    pub async fn subscription(
        self: &Arc<Self>,
        kind: &str,
        version: &str,
    ) -> Result<Option<Subscription>, CallError> {
        let path = format!("/notifications/v1/subscriptions/{kind}?payloadVersion={version}");
        Ok(self.call_json(Operation::GetSubscription, &path, None).await?.map(|Wrapped { payload }| payload))
    }

    /// Subscribes the seller, and gives the subscription that it then has, which may be an earlier one.
    pub async fn subscribe(
        self: &Arc<Self>,
        kind: &str,
        version: &str,
        destination: &str,
    ) -> Result<Subscription, CallError> {
        let body = json!({"payloadVersion": version, "destinationId": destination});
        let path = format!("/notifications/v1/subscriptions/{kind}");
        match self.call_json(Operation::CreateSubscription, &path, Some(&body)).await? {
            Some(Wrapped { payload }) => Ok(payload),
            None => self
                .subscription(kind, version)
                .await?
                .ok_or_else(|| doubtful("it neither makes nor shows the subscription")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn application(name: Option<&str>) -> Option<String> {
        let source = json!({"name": name, "accountId": "111122223333", "region": "us-east-1"});
        let destination = json!({"destinationId": "d", "resource": {"eventBridge": source}});
        Destination::deserialize(destination).unwrap().application().map(str::to_owned)
    }

    #[test]
    fn an_application_id_is_found_whatever_it_starts_with() {
        for id in ["amzn1.sp.solution.1", "amzn1.sellerapps.app.1", "of-a-later-family"] {
            for start in
                ["aws.partner/sellingpartnerapi.amazon.com/111122223333", "sellingpartnerapi.amazon.com"]
            {
                assert_eq!(application(Some(&format!("{start}/{id}"))).as_deref(), Some(id));
            }
        }
    }

    #[test]
    fn a_name_without_an_application_gives_none() {
        for name in [
            None,
            Some("orders/eu"),
            Some("aws.partner/sellingpartnerapi.amazon.com/111122223333"),
            Some("aws.partner/sellingpartnerapi.amazon.com/111122223333/"),
        ] {
            assert_eq!(application(name), None, "{name:?}");
        }
    }
}
