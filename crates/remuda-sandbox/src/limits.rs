//! Bounds on what a client may send.

/// As the API server's.
pub(crate) const LARGEST_BODY: usize = 3 << 20;

/// Stored documents must stay readable by serde_json, which stops at 128, and `managedFields` nest a little deeper.
pub(crate) const DEEPEST: usize = 110;
