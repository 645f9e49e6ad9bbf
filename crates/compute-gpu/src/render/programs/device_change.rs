//! Programs across the loss of their device.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::{ProgramEntry, Programs, Resident};
use crate::CompileError;
use crate::command::{CompileCommand, ProgramId};
use crate::published::CompileOutcome;
use crate::render::compiler::Compiler;
use crate::render::ledger::Ledger;

impl Programs {
    /// Ends every compile and frees every program, keeping what is needed to build them again.
    pub(in crate::render) fn lose_all(&mut self, reason: &Arc<str>, ledger: &mut Ledger) {
        let error = Arc::new(CompileError::DeviceLost(reason.clone()));
        for (&id, entry) in &mut self.entries {
            if let Some(Resident {
                generation, built, ..
            }) = &entry.resident
            {
                entry.first_source = Some((*generation, built.shader.clone()));
            }
            entry.drop_resident(ledger);
            entry.awaited.store(0, Ordering::Relaxed);
            entry.pending = false;
            if entry.latest_source.is_some() {
                entry.fail_without_device(id, error.clone(), ledger);
            }
        }
        (self.pending, self.device_loss) = (0, Some(error));
    }

    /// Compiles each again. If its latest source fails, the last good one is built after all.
    pub(in crate::render) fn rebuild_all(&mut self, compiler: &mut Compiler, ledger: &mut Ledger) {
        self.device_loss = None;
        let mut requests =
            Vec::from_iter(self.entries.iter_mut().filter_map(|(&program, entry)| {
                // The old compiler's workers may still read the old one.
                (entry.awaited, entry.error) = Default::default();
                Some(CompileCommand {
                    program,
                    generation: entry.requested,
                    schema: entry.schema.clone(),
                    source: entry.latest_source.take()?,
                    _claim: None,
                })
            }));
        requests.sort_unstable_by_key(|request| request.program);
        for request in requests {
            // No generation is 0, so it reads as pending.
            ledger.compiled(request.program, CompileOutcome::default());
            self.begin(request, compiler, ledger);
        }
    }
}

impl ProgramEntry {
    pub(super) fn fail_without_device(
        &mut self,
        id: ProgramId,
        error: Arc<CompileError>,
        ledger: &mut Ledger,
    ) {
        let outcome = CompileOutcome {
            generation: self.requested,
            error: Some(self.error.insert(error).clone()),
            ..CompileOutcome::default()
        };
        ledger.compiled(id, outcome);
    }
}
