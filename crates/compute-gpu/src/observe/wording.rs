//! The messages that the layers above choose for failures.

use std::sync::Arc;

use parking_lot::RwLock;

use crate::model::{FailureReason, LaunchError};

type Reword = fn(&LaunchError) -> Option<String>;

/// The functions that may reword a failure, in the order in which they were added.
#[derive(Default)]
pub(crate) struct Wording(RwLock<Vec<Reword>>);

impl Wording {
    pub(crate) fn add(&self, reword: Reword) {
        let mut all = self.0.write();
        if !all.iter().any(|&known| std::ptr::fn_addr_eq(known, reword)) {
            all.push(reword);
        }
    }

    /// The reason that content is given for `error`.
    #[cold]
    pub(crate) fn reason(&self, error: impl Into<LaunchError>) -> Arc<FailureReason> {
        let error = error.into();
        let reworded = self.0.read().iter().rev().find_map(|reword| reword(&error));
        FailureReason::new(error, reworded)
    }
}
