//! The live counts of a run's outputs.

use compute_gpu::{Buffer, BufferDesc, CallError, CopyRange, ElementType};
use compute_schema::Output;

use super::Planner;
use crate::AbiError;

impl Planner<'_> {
    /// Starts the outputs' counts: those known before the launch, or those that follow its appends.
    ///
    /// This comes after `make_outputs`, so that a refused size leaves a reused output's count alone.
    pub(super) fn start_counts(&self, after_dispatch: bool) -> Result<(), AbiError> {
        for &index in self.outputs.iter() {
            let binding = &self.interface.schema.bindings[index];
            if let (Some(output), Some(buffer)) = (&binding.output, &self.bound[index])
                && self.interface.follows_own_append[index] == after_dispatch
            {
                self.start_count(index, output, buffer)?;
            }
        }
        Ok(())
    }

    /// Starts an append output's count, or gives another output the count of the elements that the
    /// call fills.
    fn start_count(&self, index: usize, output: &Output, buffer: &Buffer) -> Result<(), CallError> {
        let mut is_new = false;
        let make = || {
            is_new = true;
            let name = format!("{}_count", self.interface.names[index]);
            self.interface.create_output(&name, counter_desc())
        };
        if output.append {
            let goes_on = self.keeps(index) && buffer.counter().is_some();
            let counter = buffer.start_count(make)?;
            return if is_new || goes_on {
                Ok(())
            } else {
                counter.clear()
            };
        }
        let counted_by = match output.size.as_len() {
            _ if output.is_capacity => None,
            Some(index) => self.bound[index].as_deref(),
            None => self.over.as_deref().filter(|_| output.size.is_n()),
        };
        match counted_by {
            // A launch of nothing leaves nothing live.
            _ if self.n == 0 => buffer.fix_count(0, make),
            Some(source) => pass_count(source, buffer, make),
            None => buffer.fix_count(self.lens[index], make),
        }
    }
}

pub(crate) fn counter_desc() -> BufferDesc {
    BufferDesc::new(ElementType::u32(), 1).readback().recycled()
}

/// Has as many elements of `output` be live as are of `source`. `make` gives a counter.
pub(crate) fn pass_count(
    source: &Buffer,
    output: &Buffer,
    make: impl FnOnce() -> Result<Buffer, CallError>,
) -> Result<(), CallError> {
    let Some(wanted) = source.live_count() else {
        return output.fix_count(source.len(), make);
    };
    let counter = output.start_count(make)?;
    let is_shared = wanted == counter;
    if output.len() > source.len() {
        if !is_shared {
            // The counter is to owe nothing to an earlier failure of its own.
            counter.clear()?;
        }
        // A wanted count past the source's capacity must not make more of a larger output live.
        source.write_live_count(&counter, 0)?;
    } else if !is_shared {
        counter.copy_from(&wanted, CopyRange::default())?;
    }
    output.note_count_of(source);
    Ok(())
}
