//! Karpenter.

mod upstream;
