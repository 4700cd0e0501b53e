//! Proofs about loops that cannot be unwound.
//!
//! The encoder turns each such loop into one iteration from a free state. This engine finds out
//! which states can occur, and shows that no check fails in any of them. It never finds a bug: a
//! state that it cannot rule out need not be reachable.
//!
//! The encoder's *summary* of a loop gives each variable three terms: `initial`, its value on
//! entry; `current`, a free variable for its value when an iteration starts; and `next`, its value
//! when that iteration ends. A *failure* is a condition on these under which a check fails. The
//! engine narrows what is known of `current` until every failure is *refuted*, that is, shown to be
//! impossible.
//!
//! Two kinds of knowledge are kept. Ranges are found by abstract interpretation (`fixpoint`).
//! Relations among variables are guessed (`guess`), and kept if they are inductive. The failures
//! that these leave open go to k-induction (`induction`), which can call on the other engines.
//!
//! To read the code, start at `strategy`, which lists the methods in order, and `proof`, which
//! applies them to a `system`. They all rest on `cases`, which bounds terms under a condition, with
//! the help of the linear forms in `linear`.

mod arrays;
mod case;
mod cases;
mod fixpoint;
mod guess;
mod induction;
mod invariant;
mod linear;
mod proof;
mod slices;
mod source;
mod strategy;
mod system;
mod widening;

pub(crate) use strategy::{Track, prove};
