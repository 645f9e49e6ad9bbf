//! Compute shader assets and the references that dispatch them.
