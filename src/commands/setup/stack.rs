//! The CloudFormation template, and how to deploy it. One template serves every AWS region.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use trueshelf_core::event::PARTNER_SOURCE;

use super::{Standing, Step};

const QUEUE_NAME: &str = "trueshelf-listing-events";

pub(super) struct Stack {
    path: PathBuf,
    pub(super) aws_account: String,
    template: String,
}

impl Stack {
    pub(super) fn new(path: PathBuf, aws_account: &str, application: &str) -> Self {
        // A JSON string is a YAML string, whatever the configuration put in it.
        let source =
            serde_json::Value::from(format!("{PARTNER_SOURCE}{aws_account}/{application}")).to_string();
        let template = include_str!("stack.yaml")
            .replace("@QUEUE_NAME@", QUEUE_NAME)
            .replace("\"@EVENT_SOURCE@\"", &source);
        Self { path, aws_account: aws_account.to_owned(), template }
    }

    /// A file that is there is the user's, who may have edited it.
    pub(super) fn write(&self, act: bool) -> Result<Step> {
        let what = format!("Template {}", self.path.display());
        Ok(match std::fs::read_to_string(&self.path) {
            Ok(text) if text == self.template => Step::new(what, Standing::Exists, ""),
            Ok(text) if !text.is_empty() => {
                Step::new(what, Standing::Exists, "it differs from ours, and is left as it is")
            }
            _ if !act => {
                Step::new(what, Standing::Create, "bus, rule, queue, two dead-letter queues, policies")
            }
            _ => {
                let written =
                    File::create(&self.path).and_then(|mut file| file.write_all(self.template.as_bytes()));
                written.with_context(|| format!("can't write {}", self.path.display()))?;
                Step::new(what, Standing::Created, "")
            }
        })
    }

    /// What the user must do before anyone can be subscribed in `aws_region`.
    pub(super) fn instructions(&self, aws_region: &str, is_configured: bool) -> String {
        let file = self.path.display().to_string();
        let is_plain = file.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./".contains(&byte));
        let file = if is_plain { file } else { format!("'{}'", file.replace('\'', r"'\''")) };
        let deploy = format!(
            "Deploy the template, and attach its ConsumerPolicyArn to whatever runs trueshelf:\n\n  \
             aws cloudformation deploy --region {aws_region} --stack-name trueshelf --capabilities CAPABILITY_IAM \
             --template-file {file}\n\n"
        );
        let arn = format!("arn:aws:sqs:{aws_region}:{}:{QUEUE_NAME}", self.aws_account);
        let configure = format!(
            "Add its queue to the configuration:\n\n  [[queues]]\n  queue = \"{arn}\"\n  \
             dead_letters = [\"{arn}-unprocessed\", \"{arn}-undelivered\"]\n\n"
        );
        if is_configured { deploy } else { deploy + &configure }
    }
}
