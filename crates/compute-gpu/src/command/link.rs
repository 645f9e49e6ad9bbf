//! The channels between the two sides.

use crossbeam_channel::{Receiver, Sender};

use super::commands::Command;

pub(crate) type Batch = Vec<Command>;

/// One side's end of the channels. Emptied batches travel back, so a steady frame allocates none.
pub(crate) struct Link {
    pub(crate) send: Sender<Batch>,
    pub(crate) receive: Receiver<Batch>,
}

impl Link {
    /// The call side's link and the render side's.
    pub(crate) fn pair() -> (Self, Self) {
        let (send_full, receive_full) = crossbeam_channel::unbounded();
        let (send_empty, receive_empty) = crossbeam_channel::bounded(2);
        (
            Link {
                send: send_full,
                receive: receive_empty,
            },
            Link {
                send: send_empty,
                receive: receive_full,
            },
        )
    }
}
