//! From one dispatch's log to its messages, its status and the lines on the terminal.

use std::sync::Arc;

use super::Watched;
use crate::published::Board;
use crate::render::ledger::Ledger;
use crate::{DispatchFailure, Message, MessageKind, Messages, NoticeKind};

impl Watched {
    pub(super) fn verdict(&self, blocks: &[Vec<u32>], max_workgroups: u32) -> Messages {
        let (program, mut messages) = (&self.program, Messages::default());
        if let (Some(log), Ok(Some(format))) = (self.log, &program.log) {
            let (reports, dropped) = format.read(log.of(blocks));
            messages.dropped = dropped;
            messages
                .list
                .extend(reports.into_iter().map(|report| Message {
                    shader: program.shader.clone(),
                    kind: report.kind,
                    file: report.file,
                    line: report.line,
                    invocation: self.as_main_saw(report.invocation),
                    text: report.text,
                    source: program.source,
                    old: false,
                }));
        }
        let counts = self.counts.map_or(&[][..], |counts| counts.of(blocks));
        if counts.iter().any(|&count| count > max_workgroups) {
            messages.list.push(Message {
                shader: program.shader.clone(),
                kind: MessageKind::Bounds,
                file: program.entry.0.clone(),
                line: program.entry.1,
                invocation: [0; 3],
                text: format!(
                    "the indirect workgroups {counts:?} are past the device's limit of \
                     {max_workgroups} in one dimension (max_compute_workgroups_per_dimension)"
                ),
                source: program.source,
                old: false,
            });
        }
        messages
    }

    /// A run's `main` sees one row, whatever the grid.
    fn as_main_saw(&self, [x, y, z]: [u32; 3]) -> [u32; 3] {
        self.row.map_or([x, y, z], |[across, height]| {
            [
                x.wrapping_add((y / height).wrapping_mul(across)),
                y % height,
                z,
            ]
        })
    }

    pub(super) fn publish(
        &self,
        messages: Messages,
        round: u64,
        limit: usize,
        ledger: &mut Ledger,
        board: &Board,
    ) {
        let shader = &self.program.shader;
        self.tell(&messages);
        let first = messages.list.iter().find(|message| message.is_failure());
        let failure = first.map(|first| Arc::new(DispatchFailure::Check(Box::new(first.clone()))));
        if let Some(failure) = &failure {
            ledger.notices.post(NoticeKind::Dispatch, shader, failure);
        }
        let mut published = board.latest.lock();
        if let Some(status) = published.status.get_mut(shader) {
            status.settle(&self.target, failure, round);
        }
        ledger.notices.move_into(&mut published.notices);
        published.messages.count_dropped(shader, messages.dropped);
        for message in messages.list {
            published.messages.post(message, limit);
        }
    }

    /// Logs every print, but a line's failures only for the first dispatch that has them: a job
    /// would repeat them on every frame.
    fn tell(&self, messages: &Messages) {
        let (shader, mut told) = (&self.program.shader, self.program.told.lock());
        let line_of = |message: &Message| (message.file.clone(), message.line);
        let mut has_said_anything = false;
        for message in &messages.list {
            if !message.is_failure() {
                tracing::info!("[compute] '{shader}' {message}");
            } else if told.contains(&line_of(message)) {
                continue;
            } else {
                tracing::warn!("[compute] '{shader}' {message}");
            }
            has_said_anything = true;
        }
        told.extend(
            messages
                .list
                .iter()
                .filter(|it| it.is_failure())
                .map(line_of),
        );
        if has_said_anything && messages.dropped > 0 {
            let dropped = messages.dropped;
            tracing::info!(
                "[compute] '{shader}' dropped {dropped} more of this dispatch's messages"
            );
        }
    }
}
