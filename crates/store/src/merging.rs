//! Small requests that wait together share one transaction.
//!
//! Most of what one costs is the same for hundreds: the round trips, the turn at a lock and the sync. Nothing waits
//! for company, so a lone request runs at once.
//!
//! Each caller still gets all or nothing, and only its own failure. If a shared transaction is known to have been
//! undone, each request is tried alone. If it may have committed, all fail, since nothing may be applied twice.
//!
//! The transaction runs in a task of its own. So a caller that gives up takes no other's work with it.

use std::collections::VecDeque;
use std::pin::Pin;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

use crate::sql::{Access, SMALL_WRITE};
use crate::{Error, Result, Store};

/// A kind of request of which several can run as one.
pub trait Mergeable: Sized + Send + Sync + 'static {
    type Answer: Send + 'static;

    /// How many groups may run side by side.
    const AT_ONCE: usize;
    /// The greatest sum of sizes, which bounds how long a group's first request waits for its last.
    const LARGEST_GROUP: usize = SMALL_WRITE;
    /// Whether a request may join after its transaction has begun, and so be later than that one's time and view.
    const TAKES_LATECOMERS: bool = false;

    /// How many events, reads or queries it has.
    fn size(&self) -> usize;

    fn goes_with(&self, _other: &Self) -> bool {
        true
    }

    /// Gives an answer for each of the group's members, in their order.
    fn run(store: Store, group: Arc<Group<Self>>) -> impl Future<Output = Result<Vec<Self::Answer>>> + Send;
}

/// The line in which requests of one kind wait.
pub struct Merger<R: Mergeable> {
    waiting: Waiting<R>,
    turns: Arc<Semaphore>,
}

type Waiting<R> = Arc<Mutex<VecDeque<(Arc<R>, ReplyTo<R>)>>>;
type ReplyTo<R> = oneshot::Sender<Reply<<R as Mergeable>::Answer>>;

enum Reply<A> {
    Final(Result<A>),
    /// The transaction was undone, perhaps because of another request.
    TryAlone,
}

/// The requests that share one transaction.
pub struct Group<R: Mergeable> {
    waiting: Waiting<R>,
    members: OnceLock<Vec<Arc<R>>>,
    replies: Mutex<Vec<ReplyTo<R>>>,
}

impl<R: Mergeable> Default for Merger<R> {
    fn default() -> Self {
        Self { waiting: Arc::default(), turns: Arc::new(Semaphore::new(R::AT_ONCE)) }
    }
}

impl<R: Mergeable> Merger<R> {
    /// Runs `request` with whichever others wait. They share one handle with no scope, so the caller must have seen
    /// to its own.
    ///
    /// Boxed, since thousands of tasks would each carry it, and its callers' futures nest past the compiler's limit.
    pub fn run<'a>(
        &'a self,
        store: &'a Store,
        request: R,
    ) -> Pin<Box<dyn Future<Output = Result<R::Answer>> + Send + 'a>> {
        Box::pin(async move {
            let request = Arc::new(request);
            // A large one gains nothing, and would keep the small ones waiting.
            if request.size() <= R::LARGEST_GROUP
                && let Reply::Final(result) = self.wait_in_line(store, request.clone()).await
            {
                return result;
            }
            let alone = Group { members: vec![request].into(), ..Group::open(Arc::default()) };
            let answers = Box::pin(R::run(store.without_scope(), Arc::new(alone))).await?;
            Ok(answers.into_iter().next().expect("each member has an answer"))
        })
    }

    async fn wait_in_line(&self, store: &Store, request: Arc<R>) -> Reply<R::Answer> {
        let (reply_to, mut reply) = oneshot::channel();
        self.waiting.lock().push_back((request, reply_to));
        let reply = loop {
            let turn = tokio::select! {
                biased;
                reply = &mut reply => break reply,
                turn = self.turns.clone().acquire_owned() => turn.expect("it is never closed"),
            };
            let group = Group::open(self.waiting.clone());
            let is_empty =
                if R::TAKES_LATECOMERS { self.waiting.lock().is_empty() } else { group.members().is_empty() };
            if is_empty {
                // So ours is in a group already.
                drop(turn);
                break reply.await;
            }
            tokio::spawn(Arc::new(group).serve(store.without_scope(), turn));
        };
        reply.unwrap_or_else(|_| Reply::Final(Err(Error::database("a shared transaction was cut off"))))
    }
}

impl<R: Mergeable> Group<R> {
    fn open(waiting: Waiting<R>) -> Self {
        Self { waiting, members: OnceLock::new(), replies: Mutex::default() }
    }

    /// The first call closes the group: it takes the oldest request, and as many as fit of those that go with it.
    pub fn members(&self) -> &[Arc<R>] {
        self.members.get_or_init(|| {
            let mut waiting = self.waiting.lock();
            let mut members: Vec<Arc<R>> = Vec::new();
            let mut size = 0;
            // A caller that gave up has acknowledged nothing, so its work would only delay the others.
            for (request, reply_to) in
                std::mem::take(&mut *waiting).into_iter().filter(|it| !it.1.is_closed())
            {
                if size + request.size() <= R::LARGEST_GROUP
                    && members.first().is_none_or(|first| first.goes_with(&request))
                {
                    size += request.size();
                    members.push(request);
                    self.replies.lock().push(reply_to);
                } else {
                    waiting.push_back((request, reply_to));
                }
            }
            members
        })
    }

    /// What kind of write it makes. One that is still open will close before it is large.
    pub(crate) fn access(&self) -> Access {
        Access::write_of(self.members.get().into_iter().flatten().map(|member| member.size()).sum())
    }

    /// Cuts a list with an item for each of the members' events or reads into each member's own.
    pub fn split<T>(&self, all: Vec<T>) -> Vec<Vec<T>> {
        let mut all = all.into_iter();
        self.members().iter().map(|member| all.by_ref().take(member.size()).collect()).collect()
    }

    async fn serve(self: Arc<Self>, store: Store, _turn: OwnedSemaphorePermit) {
        let mut replies = std::mem::take(&mut *self.replies.lock());
        let all_gave_up = async {
            for reply_to in &mut replies {
                reply_to.closed().await;
            }
        };
        let result = tokio::select! {
            biased;
            () = all_gave_up, if !R::TAKES_LATECOMERS => return,
            result = R::run(store, self.clone()) => result,
        };
        // A transaction that couldn't begin has taken no latecomers, and they would fail the same way.
        let is_shared = self.members().len() > 1;
        replies.append(&mut self.replies.lock());
        let mut result = result.map(Vec::into_iter);
        for reply_to in replies {
            // Its caller may have given up.
            let _ = reply_to.send(match &mut result {
                Ok(answers) => Reply::Final(Ok(answers.next().expect("each member has an answer"))),
                Err(error) if is_shared && error.may_spare_others() => Reply::TryAlone,
                Err(error) => Reply::Final(Err(error.clone())),
            });
        }
    }
}
