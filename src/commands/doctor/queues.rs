//! Each queue's settings. None is received from: that would count towards its dead-letter policy.

use trueshelf_core::event::MessageKind;
use trueshelf_engine::queue::{QueueAddress, QueueSettings, Sqs};

use super::checks::Checks;
use crate::config::{Config, Queue};

/// A commit can take nearly this long.
const LEAST_VISIBILITY_SECONDS: u64 = 5;
const LEAST_RECEIVES: u64 = 5;

pub(super) async fn check(config: &Config, checks: &mut Checks) {
    if config.queues.is_empty() {
        return;
    }
    let sqs = Sqs::from_environment();
    for queue in &config.queues {
        let Some(settings) = look_at(&sqs, &queue.queue.0, checks).await else { continue };
        let link = format!("Queue {}", queue.queue.0);
        let before = checks.0.len();
        own_settings(queue, &settings, &link, checks);
        redrive(&sqs, queue, &settings, &link, checks).await;
        if checks.0.len() == before {
            checks.ok(&link, "it is there, and its settings are right");
        }
        for address in &queue.dead_letters {
            let link = format!("Queue {}", address.0);
            match look_at(&sqs, &address.0, checks).await.map(|settings| settings.visible + settings.hidden) {
                Some(0) => checks.ok(&link, "it has no dead letters"),
                Some(waiting) => {
                    checks.warn(&link, format!("dead letters waiting: {waiting}"), "Run `trueshelf recover`")
                }
                None => {}
            }
        }
    }
}

async fn look_at(sqs: &Sqs, address: &QueueAddress, checks: &mut Checks) -> Option<QueueSettings> {
    let error = match QueueSettings::of(&*sqs.queue(address.clone())).await {
        Ok(settings) => return Some(settings),
        Err(error) => error,
    };
    let fix = match ["NonExistentQueue", "QueueDoesNotExist"].iter().any(|code| error.0.contains(code)) {
        true => {
            "It doesn't exist: check the name, region and account in its ARN. For listings' notifications, the template of `trueshelf setup` creates one"
        }
        false => "Check the AWS credentials, and that they allow sqs:GetQueueUrl and sqs:GetQueueAttributes",
    };
    checks.fail(&format!("Queue {address}"), error, fix);
    None
}

/// AWS's own key has a policy that can't be edited to admit EventBridge.
pub(in crate::commands) fn is_closed_by_its_key(settings: &QueueSettings) -> bool {
    settings.kms_key.as_deref().is_some_and(|key| key.ends_with("alias/aws/sqs"))
}

fn own_settings(queue: &Queue, settings: &QueueSettings, link: &str, checks: &mut Checks) {
    let mut fail_if = |wrong: bool, problem: &str, fix: &str| {
        if wrong {
            checks.fail(link, problem, fix);
        }
    };
    let too_short = settings.visibility_seconds < LEAST_VISIBILITY_SECONDS;
    fail_if(
        too_short,
        "its visibility timeout is shorter than a commit can take",
        "Set VisibilityTimeout to 30",
    );
    if queue.carries == MessageKind::Catalog {
        fail_if(!settings.fifo, "it isn't FIFO, and catalogue events need their order", "Use a .fifo queue");
        fail_if(
            settings.deduplicates_by_content,
            "content-based deduplication is on, so active, inactive, active within five minutes loses the last",
            "Turn ContentBasedDeduplication off, and have the producer send a unique deduplication id",
        );
        return;
    }
    fail_if(
        settings.fifo,
        "it is FIFO, and listings' notifications come by a standard queue",
        "Use a standard queue, or correct `carries`",
    );
    fail_if(
        is_closed_by_its_key(settings),
        "it is encrypted with alias/aws/sqs, which EventBridge can't use",
        "Use SQS-managed encryption, or a key of your own that admits events.amazonaws.com",
    );
    fail_if(
        !settings.lets_events_in(),
        "its policy doesn't let EventBridge send to it, so nothing will arrive and nothing will complain",
        "Allow sqs:SendMessage to events.amazonaws.com, as the template of `trueshelf setup` does",
    );
}

async fn redrive(sqs: &Sqs, queue: &Queue, settings: &QueueSettings, link: &str, checks: &mut Checks) {
    let Some((target, receives)) = &settings.redrive else {
        return checks.fail(
            link,
            "it has no redrive policy, so a message that can't be stored expires unseen",
            "Give it a dead-letter queue",
        );
    };
    if *receives < LEAST_RECEIVES {
        checks.fail(
            link,
            format!("its maxReceiveCount is {receives}, which a few restarts can use up"),
            "Raise it to 5 or more",
        );
    }
    if !queue.dead_letters.iter().any(|address| address.0.name == target.name) {
        checks.warn(
            link,
            format!("`recover` doesn't know its dead-letter queue, {}", target.name),
            "Add that to `dead_letters`",
        );
    }
    // On a FIFO queue a message's age starts again when it is moved.
    if let Ok(dead_letters) = QueueSettings::of(&*sqs.queue(target.clone())).await
        && !settings.fifo
        && dead_letters.retention_seconds <= settings.retention_seconds
    {
        let problem = format!(
            "its dead-letter queue {} keeps messages no longer than it does, and they keep their age",
            target.name
        );
        checks.fail(
            link,
            problem,
            "Give the dead-letter queue the longer MessageRetentionPeriod, up to 14 days",
        );
    }
}
