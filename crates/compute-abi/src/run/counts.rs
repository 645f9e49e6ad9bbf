//! The live counts of a run's outputs.

use compute_gpu::{Buffer, BufferDesc, CallError, CopyRange, ElementType};
use compute_schema::Output;

use super::Planner;
use crate::AbiError;

impl Planner<'_> {
    /// Starts the outputs' counts: those known before the launch, or those that come after it.
    ///
    /// This comes after `make_outputs`, so that a refused size leaves a reused output's count alone.
    #[inline]
    pub(super) fn start_counts(&self, after_dispatch: bool) -> Result<(), AbiError> {
        for &index in self.outputs.iter() {
            let binding = &self.interface.schema.bindings[index];
            if let (Some(output), Some(buffer)) = (&binding.output, &self.bound[index])
                && self.interface.is_counted_after[index] == after_dispatch
            {
                self.start_count(index, output, buffer)?;
            }
        }
        Ok(())
    }

    /// Starts an append output's count, or gives another output the count of the elements that the
    /// call fills.
    fn start_count(&self, index: usize, output: &Output, buffer: &Buffer) -> Result<(), AbiError> {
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
                Ok(counter.clear()?)
            };
        }
        if let Some(formula) = self.interface.formula_of(index) {
            return self.count_by_formula(index, formula, buffer, make);
        }
        let counted_by = match output.size.as_len() {
            _ if output.is_capacity => None,
            Some(index) => self.bound[index].as_deref(),
            None => self.over.as_deref().filter(|_| output.size.is_n()),
        };
        let is_emptied = self.n == 0 && (output.is_capacity || !self.interface.is_of_launch);
        Ok(match counted_by {
            _ if is_emptied => buffer.fix_count(0, make),
            Some(source) => pass_count(source, buffer, make),
            None => buffer.fix_count(self.lens[index], make),
        }?)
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
