//! The live counts of a run's outputs.

use compute_gpu::{Buffer, BufferDesc, CallError, CopyRange, ElementType};
use compute_schema::Output;

use super::Planner;
use crate::AbiError;

impl Planner<'_> {
    /// Comes after `make_outputs`, so that a refused size leaves a reused output's count alone.
    pub(super) fn start_counts(&self, after_dispatch: bool) -> Result<(), AbiError> {
        for &index in &self.variant.output_order {
            let binding = &self.variant.schema.bindings[index];
            if let (Some(output), Some(buffer)) = (&binding.output, &self.bound[index])
                && self.variant.follows_own_append[index] == after_dispatch
            {
                self.start_count(&binding.name, output, buffer)?;
            }
        }
        Ok(())
    }

    /// Starts an append output's count, and passes one on to an output that is counted by it.
    fn start_count(&self, name: &str, output: &Output, buffer: &Buffer) -> Result<(), AbiError> {
        let counted_by = match output.size.as_len() {
            _ if output.append || output.is_capacity => None,
            Some(index) => self.bound[index].as_deref(),
            None => self.args.over.as_ref().filter(|_| output.size.is_n()),
        };
        // A run of nothing leaves nothing live.
        let source = counted_by
            .filter(|_| self.n > 0)
            .filter(|source| source.live_count().is_some());
        if source.is_none() && !output.append && (self.n > 0 || buffer.is_empty()) {
            buffer.set_live_count(None);
            return Ok(());
        }
        let (counter, is_new) = match buffer.live_count().filter(Buffer::is_alive) {
            Some(counter) => (counter, false),
            None => {
                let desc = BufferDesc::new(ElementType::u32(), 1).readback().recycled();
                (
                    self.variant
                        .owner
                        .create_buffer(&format!("{name}_count"), desc)?,
                    true,
                )
            }
        };
        buffer.set_live_count(Some(&counter));
        match source {
            Some(source) => pass_count(source, buffer, &counter)?,
            None if is_new || self.args.keeps(name) => {}
            None => counter.clear()?,
        }
        Ok(())
    }
}

/// Gives `counter`, which is `output`'s, the live count of `source`, and nothing of an earlier
/// failure of its own.
pub(crate) fn pass_count(
    source: &Buffer,
    output: &Buffer,
    counter: &Buffer,
) -> Result<(), CallError> {
    let other = source.live_count().filter(|wanted| wanted != counter);
    if output.len() <= source.len() {
        return other.map_or(Ok(()), |wanted| {
            counter.copy_from(&wanted, CopyRange::default())
        });
    }
    if other.is_some() {
        counter.clear()?;
    }
    // A wanted count past the source's capacity must not make more of a larger output live.
    source.write_live_count(counter, 0)
}
