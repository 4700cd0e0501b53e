//! Compares what gcc makes of a program with what the interpreter and the encoder make of it.
//!
//! A program passes its results to `out`. Natively that records them. In fpverify it asserts that
//! each equals the next input, and the inputs are what was recorded.

mod builds;
mod csmith;
mod generator;
mod native;
mod ours;
mod written;
