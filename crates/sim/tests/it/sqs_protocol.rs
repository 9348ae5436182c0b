use axum::http::Request;
use serde_json::{Value, json};
use trueshelf_sim::{Sqs, SqsOptions};

use crate::support::{Answer, call};

const URL: &str = "http://127.0.0.1:9000/111122223333/events";

async fn perform(sqs: &Sqs, action: &str, mut input: Value) -> Answer {
    input.as_object_mut().unwrap().entry("QueueUrl").or_insert(URL.into());
    let request = Request::post("/")
        .header("host", "127.0.0.1:9000")
        .header("x-amz-target", format!("AmazonSQS.{action}"));
    call(sqs.router(), request.body(input.to_string().into()).unwrap()).await
}

#[tokio::test(start_paused = true)]
async fn a_message_makes_the_round_trip() {
    let sqs = Sqs::new(SqsOptions::default());
    assert_eq!(perform(&sqs, "CreateQueue", json!({ "QueueName": "events" })).await.body["QueueUrl"], URL);
    let sent = perform(&sqs, "SendMessage", json!({ "MessageBody": "abc" })).await.body;
    let received =
        perform(&sqs, "ReceiveMessage", json!({ "MessageSystemAttributeNames": ["All"] })).await.body;
    let message = &received["Messages"][0];
    assert_eq!(message["MessageId"], sent["MessageId"]);
    assert_eq!(message["MD5OfBody"], "900150983cd24fb0d6963f7d28e17f72");
    assert_eq!(message["Attributes"]["ApproximateReceiveCount"], "1");
    assert_eq!(perform(&sqs, "ReceiveMessage", json!({})).await.body, json!({}));

    let entries = json!({ "Entries": [{ "Id": "0", "ReceiptHandle": message["ReceiptHandle"] }] });
    assert_eq!(
        perform(&sqs, "DeleteMessageBatch", entries).await.body,
        json!({ "Successful": [{ "Id": "0" }] })
    );
    assert_eq!(sqs.create_queue("events").depth().total(), 0);
}

#[tokio::test(start_paused = true)]
async fn an_error_carries_its_type_and_its_legacy_code() {
    let answer = perform(&Sqs::new(SqsOptions::default()), "ReceiveMessage", json!({})).await;
    assert_eq!(
        (answer.status, answer.body["__type"].as_str()),
        (400, Some("com.amazonaws.sqs#QueueDoesNotExist"))
    );
    assert_eq!(answer.headers["x-amzn-query-error"], "AWS.SimpleQueueService.NonExistentQueue;Sender");
}

#[tokio::test(start_paused = true)]
async fn a_bad_batch_is_refused_whole_and_a_bad_entry_alone() {
    let sqs = Sqs::new(SqsOptions::default());
    sqs.create_queue("events");
    let batch = |ids: &str| {
        let entries: Value = ids.chars().map(|id| json!({ "Id": id, "ReceiptHandle": "made up" })).collect();
        perform(&sqs, "DeleteMessageBatch", json!({ "Entries": entries }))
    };
    for (ids, error) in [
        ("", "EmptyBatchRequest"),
        ("abcdefghijk", "TooManyEntriesInBatchRequest"),
        ("aa", "BatchEntryIdsNotDistinct"),
        ("!", "InvalidBatchEntryId"),
    ] {
        assert_eq!(
            batch(ids).await.headers["x-amzn-query-error"],
            format!("AWS.SimpleQueueService.{error};Sender")
        );
    }
    let answer = batch("a").await;
    assert_eq!(
        (answer.status, answer.body["Failed"][0]["Code"].as_str()),
        (200, Some("ReceiptHandleIsInvalid"))
    );
}

#[tokio::test(start_paused = true)]
async fn a_queue_obeys_the_attributes_that_it_was_created_with() {
    let sqs = Sqs::new(SqsOptions::default());
    let dead_letters = sqs.create_queue("dead");
    let policy = json!({ "deadLetterTargetArn": dead_letters.arn(), "maxReceiveCount": "1" }).to_string();
    let create = |visibility: &str| {
        let attributes = json!({ "RedrivePolicy": policy, "VisibilityTimeout": visibility });
        perform(&sqs, "CreateQueue", json!({ "QueueName": "events", "Attributes": attributes }))
    };
    assert_eq!([create("0").await.status, create("0").await.status], [200, 200]);
    assert_eq!(create("5").await.body["__type"], "com.amazonaws.sqs#QueueNameExists");

    sqs.create_queue("events").send("a");
    for _ in 0..2 {
        perform(&sqs, "ReceiveMessage", json!({})).await;
    }
    assert_eq!(dead_letters.depth().visible, 1);
    let depth = json!({ "AttributeNames": ["ApproximateNumberOfMessages"] });
    let expected = json!({ "Attributes": { "ApproximateNumberOfMessages": "0" } });
    assert_eq!(perform(&sqs, "GetQueueAttributes", depth).await.body, expected);
}

#[tokio::test(start_paused = true)]
async fn a_fifo_message_shows_only_the_attributes_that_were_asked_for() {
    let sqs = Sqs::new(SqsOptions::default());
    let url = &perform(&sqs, "CreateQueue", json!({ "QueueName": "catalog.fifo" })).await.body["QueueUrl"];
    let attributes = json!({ "timestamp": { "DataType": "Number", "StringValue": "1493147359900" } });
    let send = json!({
        "QueueUrl": url, "MessageBody": "abc", "MessageAttributes": attributes,
        "MessageGroupId": "a", "MessageDeduplicationId": "1",
    });
    let sent = perform(&sqs, "SendMessage", send).await.body;
    assert!(sent["SequenceNumber"].as_str().unwrap().parse::<u128>().unwrap() > u64::MAX.into());
    assert_eq!(sent["MD5OfMessageAttributes"], "235c5c510d26fb653d073faed50ae77c");

    let bare = perform(&sqs, "ReceiveMessage", json!({ "QueueUrl": url, "VisibilityTimeout": 0 })).await.body;
    assert_eq!(bare["Messages"][0].as_object().unwrap().len(), 4);
    let receive = json!({
        "QueueUrl": url, "MessageAttributeNames": ["All"],
        "MessageSystemAttributeNames": ["MessageGroupId", "SequenceNumber"],
    });
    let full = &perform(&sqs, "ReceiveMessage", receive).await.body["Messages"][0];
    assert_eq!(
        full["Attributes"],
        json!({ "MessageGroupId": "a", "SequenceNumber": sent["SequenceNumber"] })
    );
    assert_eq!(full["MessageAttributes"], attributes);
}

#[tokio::test(start_paused = true)]
async fn only_a_fifo_queue_has_the_fifo_attributes() {
    let sqs = Sqs::new(SqsOptions::default());
    let given = [("KmsMasterKeyId", "alias/aws/sqs"), ("Policy", "{}"), ("MessageRetentionPeriod", "60")];
    let standard = sqs.create_queue_with("events", &given).unwrap();
    let ask = |name| perform(&sqs, "GetQueueAttributes", json!({ "AttributeNames": [name] }));
    let all = &ask("All").await.body["Attributes"];
    assert!(given.iter().all(|(name, value)| all[name] == *value) && all["FifoQueue"].is_null());
    assert_eq!(ask("FifoQueue").await.body["__type"], "com.amazonaws.sqs#InvalidAttributeName");
    assert_eq!(sqs.create_queue("catalog.fifo").attributes()["FifoQueue"], "true");

    let policy = json!({ "deadLetterTargetArn": standard.arn() }).to_string();
    let mismatched = sqs.create_queue_with("other.fifo", &[("RedrivePolicy", &policy)]);
    assert_eq!(mismatched.unwrap_err().code, "InvalidAttributeValue");
}
