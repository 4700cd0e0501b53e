//! Verification results and their rendering.
