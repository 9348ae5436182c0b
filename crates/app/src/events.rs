//! Taking in notifications and catalogue events.

use std::io::Read;

use trueshelf_core::event::MessageKind;
pub use trueshelf_engine::Counts;
use trueshelf_engine::{IntakeError, Source};
pub use trueshelf_store::Outcome;

use crate::{Access, Call, Concerns, Error, Operation, Result, Upload};

/// Takes in one event, an array of them or JSON Lines.
pub struct PushEvents(pub MessageKind);

impl Operation for Upload<PushEvents> {
    type Output = Counts;
    const ACCESS: Access = Access::Push;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<Counts> {
        if self.bytes.trim_ascii().is_empty() {
            return Err(Error::invalid("the body is empty: send one event, an array of them, or JSON Lines"));
        }
        let source = Source { carries: self.request.0, origin: self.origin, actor: call.actor().to_owned() };
        Ok(call.engine().ingest_body(&source, self.bytes).await?)
    }
}

/// The same, from an input of any length. Whatever was reported before an error is stored.
pub struct IngestEvents {
    pub kind: MessageKind,
    pub origin: String,
    pub input: Box<dyn Read + Send>,
    pub report: Report,
}

/// Is told each event's line and outcome, once the event is stored.
pub type Report = Box<dyn FnMut(u64, &Outcome) + Send>;

impl Operation for IngestEvents {
    type Output = ();
    const ACCESS: Access = Access::Push;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<()> {
        let source = Source { carries: self.kind, origin: self.origin, actor: call.actor().to_owned() };
        Ok(call.engine().ingest_stream(&source, self.input, self.report).await?)
    }
}

impl From<IntakeError> for Error {
    fn from(error: IntakeError) -> Self {
        match error {
            IntakeError::Input(error) => Self::BadEvents(error),
            IntakeError::Store(error) => error.into(),
        }
    }
}
