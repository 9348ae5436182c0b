//! The CloudFormation template, and how to deploy it. One template serves every AWS region.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use trueshelf_core::event::{NotificationKind, PARTNER_SOURCE};

use super::step::{Step, StepState};
use crate::output::shell_word;

/// The defaults of the template's parameters. It is valid as it stands, so that it can be linted.
const QUEUE_NAME: &str = "trueshelf-listing-events";
const EXAMPLE_SOURCE: &str = r#""aws.partner/sellingpartnerapi.amazon.com/ACCOUNT/APPLICATION""#;

pub(super) struct Stack {
    path: PathBuf,
    pub(super) aws_account: String,
    source: String,
}

impl Stack {
    pub(super) fn new(path: PathBuf, aws_account: &str, application: &str) -> Self {
        let source = format!("{PARTNER_SOURCE}{aws_account}/{application}");
        Self { path, aws_account: aws_account.to_owned(), source }
    }

    /// A file that is there is the user's, who may have edited it.
    pub(super) fn write(&self, act: bool) -> Result<Step> {
        // A JSON string is a YAML string, whatever the configuration put in it.
        let source = serde_json::Value::from(self.source.as_str()).to_string();
        let types: Vec<_> =
            NotificationKind::ALL.iter().flat_map(|kind| kind.definition().amazon_names).copied().collect();
        let template = include_str!("stack.yaml")
            .replace("NOTIFICATION_TYPES", &types.join("\n          - "))
            .replace(EXAMPLE_SOURCE, &source);
        let (standing, detail) = match std::fs::read(&self.path) {
            Ok(bytes) if bytes == template.as_bytes() => (StepState::Exists, ""),
            Ok(bytes) if !bytes.is_empty() => {
                (StepState::Exists, "it differs from ours, and is left as it is")
            }
            Err(error) if error.kind() != ErrorKind::NotFound => {
                return Err(error).with_context(|| format!("can't read {}", self.path.display()));
            }
            _ if !act => (StepState::Create, "bus, rule, queue, two dead-letter queues, policies"),
            _ => {
                write_whole(&self.path, &template)
                    .with_context(|| format!("can't write {}", self.path.display()))?;
                (StepState::Created, "")
            }
        };
        Ok(Step::new(format!("Template {}", self.path.display()), standing, detail))
    }

    /// What the user must do before anyone can be subscribed in `aws_region`.
    pub(super) fn instructions(&self, aws_region: &str, is_configured: bool) -> String {
        // The source is given again, since the file may be from before the configuration was corrected.
        let deploy = format!(
            "Deploy the template in {aws_region}, and attach its ConsumerPolicyArn to whatever runs trueshelf:\n\n  \
             aws cloudformation deploy --region {aws_region} --stack-name trueshelf --capabilities CAPABILITY_IAM \\\n    \
             --template-file {} --parameter-overrides EventSource={}\n\n",
            shell_word(&self.path.display().to_string()),
            shell_word(&self.source),
        );
        let arn = format!("arn:aws:sqs:{aws_region}:{}:{QUEUE_NAME}", self.aws_account);
        let configure = format!(
            "Add its queue to the configuration:\n\n  [[queues]]\n  queue = \"{arn}\"\n  \
             dead_letters = [\"{arn}-unprocessed\", \"{arn}-undelivered\"]\n\n"
        );
        if is_configured { deploy } else { deploy + &configure }
    }
}

/// Half a file would be taken for one that the user had edited.
fn write_whole(path: &Path, text: &str) -> io::Result<()> {
    let folder = std::path::absolute(path)?.parent().unwrap_or(Path::new("/")).to_owned();
    let mut file = tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
    file.write_all(text.as_bytes())?;
    Ok(file.persist(path).map(drop)?)
}
