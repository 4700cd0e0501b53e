//! Proves floating-point C programs safe, or finds failing inputs.
