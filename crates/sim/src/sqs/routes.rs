//! SQS's JSON 1.0 protocol.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{AppendHeaders, IntoResponse, Response};
use axum::routing::post;
use parking_lot::Mutex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::attributes::{self, Attributes};
use super::batch::{Batch, Outcomes, entry_error};
use super::limits::LARGEST_MESSAGE;
use super::wire_message::{self, Outgoing};
use super::{EntryResult, Sqs, SqsError, SqsQueue};
use crate::accounts::AWS_ACCOUNT_ID;
use crate::clock::pause;
use crate::ids::Ids;

/// Room for the largest message with every character escaped.
const LARGEST_REQUEST: usize = 8 * LARGEST_MESSAGE;

impl Sqs {
    /// SQS's JSON protocol at `POST /`. Signatures are not checked.
    pub fn router(&self) -> Router {
        let request_ids =
            Arc::new(Mutex::new(Ids::new("SQS requests", self.options.seed, self.options.start)));
        Router::new()
            .route("/", post(handle))
            .layer(DefaultBodyLimit::max(LARGEST_REQUEST))
            .with_state((self.clone(), request_ids))
    }
}

async fn handle(
    State((sqs, request_ids)): State<(Sqs, Arc<Mutex<Ids>>)>,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let text_of = |name| headers.get(name).and_then(|value| value.to_str().ok());
    let host = text_of("host").or(uri.authority().map(|authority| authority.as_str())).unwrap_or("localhost");
    let answer = match text_of("x-amz-target").and_then(|target| target.strip_prefix("AmazonSQS.")) {
        Some(action) => perform(&sqs, action, host, &body).await,
        None => Err(SqsError::new("MissingAction", "Only the JSON protocol is served: send X-Amz-Target.")),
    };
    let (status, query_error, body) = match answer {
        Ok(body) => (StatusCode::OK, None, body),
        Err(error) => (
            StatusCode::from_u16(error.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR),
            Some(format!("{};{}", error.code, if error.status < 500 { "Sender" } else { "Receiver" })),
            json!({ "__type": format!("com.amazonaws.sqs#{}", error.type_name()), "message": error.message }),
        ),
    };
    let request_id = request_ids.lock().uuid();
    (
        status,
        [(header::CONTENT_TYPE, "application/x-amz-json-1.0")],
        [("x-amzn-requestid", request_id)],
        AppendHeaders(query_error.map(|value| ("x-amzn-query-error", value))),
        body.to_string(),
    )
        .into_response()
}

async fn perform(sqs: &Sqs, action: &str, host: &str, body: &[u8]) -> Result<Value, SqsError> {
    let input: Value = serde_json::from_slice(body)
        .map_err(|error| SqsError::new("SerializationException", error.to_string()))?;
    let queue = || {
        let Addressed { queue_url } = parse(&input)?;
        sqs.queue(queue_url.rsplit('/').next().unwrap_or_default()).ok_or_else(SqsError::no_such_queue)
    };
    let url = |name: &str| json!({ "QueueUrl": format!("http://{host}/{AWS_ACCOUNT_ID}/{name}") });
    let answer = match action {
        // These return early, since the queue adds the latency to its own calls.
        "ReceiveMessage" => return receive(&queue()?, parse(&input)?).await,
        "DeleteMessage" => return only(queue()?.delete(&[parse::<Receipt>(&input)?.receipt_handle]).await?),
        "DeleteMessageBatch" => return delete_batch(&queue()?, parse(&input)?).await,
        "ChangeMessageVisibility" => {
            return only(queue()?.change_each(&[parse::<Hide>(&input)?.change()]).await?);
        }
        "ChangeMessageVisibilityBatch" => return hide_batch(&queue()?, parse(&input)?).await,

        "SendMessage" => parse::<Outgoing>(&input)?.send_to(&queue()?),
        "SendMessageBatch" => send_batch(&queue()?, parse(&input)?),
        "CreateQueue" => {
            let Named { queue_name, attributes } = parse(&input)?;
            sqs.create_checked(&queue_name, attributes).map(|_| url(&queue_name))
        }
        "GetQueueUrl" => {
            let Named { queue_name, .. } = parse(&input)?;
            sqs.queue(&queue_name).map(|_| url(&queue_name)).ok_or_else(SqsError::no_such_queue)
        }
        "GetQueueAttributes" => {
            let Wanted { attribute_names } = parse(&input)?;
            let queue = queue()?;
            attributes::check_names(&attribute_names, queue.is_fifo())
                .map(|()| attributes::attach(json!({}), queue.attributes(), &attribute_names))
        }
        "StartMessageMoveTask" => move_messages(sqs, parse(&input)?),
        _ => Err(SqsError::not_simulated(action)),
    };
    pause(sqs.options.latency).await;
    answer
}

fn parse<T: DeserializeOwned>(input: &Value) -> Result<T, SqsError> {
    T::deserialize(input).map_err(|error| match error.to_string() {
        why if why.starts_with("missing field") => SqsError::new("MissingParameter", why),
        why => SqsError::invalid_parameter(why),
    })
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Addressed {
    queue_url: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Named {
    queue_name: String,
    #[serde(default)]
    attributes: Attributes,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Wanted {
    #[serde(default)]
    attribute_names: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Move {
    source_arn: String,
    destination_arn: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
struct Receive {
    max_number_of_messages: Option<usize>,
    wait_time_seconds: Option<u64>,
    visibility_timeout: Option<u64>,
    message_system_attribute_names: Vec<String>,
    message_attribute_names: Vec<String>,
    receive_request_attempt_id: Option<String>,
    /// The older name of `message_system_attribute_names`.
    attribute_names: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Receipt {
    receipt_handle: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Hide {
    receipt_handle: String,
    visibility_timeout: u64,
}

impl Hide {
    fn change(&self) -> (&str, Duration) {
        (&self.receipt_handle, Duration::from_secs(self.visibility_timeout))
    }
}

fn move_messages(sqs: &Sqs, task: Move) -> Result<Value, SqsError> {
    let find = |arn: &str| {
        sqs.queue_at(arn)
            .ok_or_else(|| SqsError::new("ResourceNotFoundException", format!("No queue is {arn}.")))
    };
    let destination = task.destination_arn.as_deref().map(find).transpose()?;
    sqs.move_messages(&find(&task.source_arn)?, destination.as_ref())?;
    Ok(json!({ "TaskHandle": hex::encode(task.source_arn) }))
}

fn send_batch(queue: &SqsQueue, batch: Batch<Outgoing>) -> Result<Value, SqsError> {
    let (ids, messages) = batch.checked()?;
    if messages.iter().map(|message| message.message_body.len()).sum::<usize>() > LARGEST_MESSAGE {
        return Err(SqsError::legacy(
            "BatchRequestTooLong",
            format!("A batch has at most {LARGEST_MESSAGE} bytes."),
        ));
    }
    let mut outcomes = Outcomes::default();
    for (id, message) in ids.into_iter().zip(messages) {
        match message.send_to(queue) {
            Ok(sent) => outcomes.succeed(id, sent),
            Err(error) => outcomes.fail(&id, &error),
        }
    }
    Ok(outcomes.into_json())
}

async fn receive(queue: &SqsQueue, input: Receive) -> Result<Value, SqsError> {
    let wait = seconds(input.wait_time_seconds, queue, attributes::WAIT);
    let visibility = seconds(input.visibility_timeout, queue, attributes::VISIBILITY);
    let attempt_id = input.receive_request_attempt_id;
    let max = input.max_number_of_messages.unwrap_or(1);
    let deliveries = queue.receive_attempt(attempt_id.as_deref(), max, wait, visibility).await?;
    let system_names = [input.message_system_attribute_names, input.attribute_names].concat();
    let write = |delivery| wire_message::write(delivery, &system_names, &input.message_attribute_names);
    let mut answer = json!({});
    if !deliveries.is_empty() {
        answer["Messages"] = deliveries.into_iter().map(write).collect();
    }
    Ok(answer)
}

/// What a call asks for, or else the queue's own setting.
fn seconds(asked: Option<u64>, queue: &SqsQueue, attribute: &str) -> Duration {
    Duration::from_secs(asked.or_else(|| queue.attributes().get(attribute)?.parse().ok()).unwrap_or_default())
}

async fn delete_batch(queue: &SqsQueue, batch: Batch<Receipt>) -> Result<Value, SqsError> {
    let (ids, entries) = batch.checked()?;
    let receipts: Vec<_> = entries.into_iter().map(|entry| entry.receipt_handle).collect();
    Ok(Outcomes::of(ids, queue.delete(&receipts).await?).into_json())
}

async fn hide_batch(queue: &SqsQueue, batch: Batch<Hide>) -> Result<Value, SqsError> {
    let (ids, entries) = batch.checked()?;
    let changes: Vec<_> = entries.iter().map(Hide::change).collect();
    Ok(Outcomes::of(ids, queue.change_each(&changes).await?).into_json())
}

/// The answer to a single call, which runs as a batch of one.
fn only(results: Vec<EntryResult>) -> Result<Value, SqsError> {
    match results.first() {
        Some(EntryResult::Failed { code, sender_fault }) => Err(entry_error(code, *sender_fault)),
        _ => Ok(json!({})),
    }
}
