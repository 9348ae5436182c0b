//! Scripted misbehaviour of a queue.

/// A kind of call that a fault can strike, in its single and its batch form alike.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SqsAction {
    /// `ReceiveMessage`.
    Receive,
    /// `DeleteMessage`.
    Delete,
    /// `ChangeMessageVisibility`.
    ChangeVisibility,
}

/// What a fault does. A call that is struck changes nothing in the queue.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum SqsEffect {
    /// Refuses the whole call.
    Error {
        status: u16,
        code: String,
    },
    Hang,
    /// Answers 200, with every entry failed. It does nothing to a receive.
    FailEntries {
        /// Whether the failure is blamed on the caller, and so not worth a retry.
        sender_fault: bool,
    },
    /// Answers 200, with every entry in neither list. It does nothing to a receive.
    OmitEntries,
}

struct Scripted {
    action: SqsAction,
    effect: SqsEffect,
    times: Option<u32>,
}

#[derive(Default)]
pub(super) struct Faults(Vec<Scripted>);

impl Faults {
    pub(super) fn add(&mut self, action: SqsAction, effect: SqsEffect, times: Option<u32>) {
        self.0.push(Scripted { action, effect, times });
    }

    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    pub(super) fn trigger(&mut self, action: SqsAction) -> Option<SqsEffect> {
        self.0.retain(|fault| fault.times != Some(0));
        let fault = self.0.iter_mut().find(|fault| fault.action == action)?;
        fault.times = fault.times.map(|times| times - 1);
        Some(fault.effect.clone())
    }
}
