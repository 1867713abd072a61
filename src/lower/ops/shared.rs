//! What several families share.
