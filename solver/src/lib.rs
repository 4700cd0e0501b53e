//! The verification engines and their schedule.
