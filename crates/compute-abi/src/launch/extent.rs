//! The ids that a launch runs: those that it asks for, or those that its arguments agree on.

use std::borrow::Cow;

use compute_gpu::{Buffer, LiveLen, Workgroups};
use compute_schema::{BindingKind, Dimension};
use compute_wgsl::Ids;

use super::plan::{Given, Plan};
use super::{Arg, ArgumentError};
use crate::AbiError;
use crate::interface::Role;

const OVER_TAKES: &str =
    "a whole number from 0 to 4294967295, a list of up to three, a buffer, a texture or a mesh";

/// The size of one argument.
#[derive(Clone, Copy, PartialEq)]
enum Size {
    Fixed([u64; 3]),
    Live { capacity: u64, origin: u64 },
}

impl From<LiveLen> for Size {
    #[inline]
    fn from(len: LiveLen) -> Self {
        match len {
            LiveLen::Known(len) => Self::Fixed([len, 1, 1]),
            LiveLen::Counted { capacity, origin } => Self::Live { capacity, origin },
        }
    }
}

impl<'a> Plan<'a> {
    /// Settles the workgroups, the kind of program, and the `n` of the outputs' sizes.
    #[inline]
    pub(super) fn find_extent(&mut self) -> Result<(), AbiError> {
        let (size, over) = match (&self.args.over, self.args.workgroups.as_deref()) {
            (Some(_), Some(_)) => return Err(ArgumentError::TwoExtents.into()),
            (Some(over), None) => self.size_of_over(over)?,
            (None, Some(Workgroups::Covering(ids))) => (Size::Fixed(ids.map(u64::from)), None),
            (None, Some(workgroups)) => return self.take_workgroups(workgroups),
            (None, None) => self.common_size()?,
        };
        let (ids, extent) = match size {
            Size::Fixed(extent) => (Ids::Extent, extent),
            Size::Live { capacity, .. } => (Ids::LiveRow, [capacity, 1, 1]),
        };
        // Only a buffer's length can be so large.
        let n = extent[0];
        u32::try_from(n).map_err(|_| AbiError::TooManyInvocations { n })?;
        self.ids = ids;
        self.workgroups = Workgroups::Covering(extent.map(|it| it as u32));
        self.planner.n = extent.into_iter().fold(1, u64::saturating_mul);
        self.planner.over = over.filter(|_| ids == Ids::LiveRow);
        if self.entry.signature.overruns_extent && self.planner.n > 0 {
            self.check_whole_workgroups(size)?;
        }
        Ok(())
    }

    fn take_workgroups(&mut self, workgroups: &Workgroups) -> Result<(), AbiError> {
        self.ids = Ids::Workgroups;
        self.workgroups = workgroups.clone();
        if let Workgroups::Direct(counts) = workgroups {
            let factors = counts.iter().chain(&self.entry.signature.workgroup_size);
            self.planner.n = factors.fold(1, |n: u64, &factor| n.saturating_mul(factor.into()));
            return Ok(());
        }
        // Something may run, and no more is known.
        self.planner.n = 1;
        let bindings = &self.entry.interface.schema.bindings;
        let uses_n = |&index: &usize| {
            bindings[index]
                .output
                .as_ref()
                .is_some_and(|it| it.size.uses_n())
        };
        for index in Vec::from_iter(self.planner.outputs.iter().copied().filter(uses_n)) {
            if self.planner.bound[index].is_none() {
                let name = bindings[index].name.clone();
                return Err(ArgumentError::IndirectSize { name }.into());
            }
            if !bindings[index].appends() {
                self.planner
                    .outputs
                    .to_mut()
                    .retain(|&output| output != index);
            }
        }
        Ok(())
    }

    #[inline]
    fn size_of_over(&self, over: &'a Arg) -> Result<(Size, Option<Cow<'a, Buffer>>), AbiError> {
        let whole = |number: f64| Some(u64::from(number as u32)).filter(|&it| it as f64 == number);
        let listed = |numbers: &[f64]| {
            let mut extent = [1; 3];
            for (axis, &number) in numbers.iter().enumerate() {
                *extent.get_mut(axis)? = whole(number)?;
            }
            numbers.first().map(|_| extent)
        };
        let extent = match over {
            Arg::Number(n) => listed(&[*n]),
            Arg::Numbers(numbers) => listed(numbers),
            Arg::Vector(lanes) => listed(&lanes.map(f64::from)),
            Arg::Bool(_) => None,
            resource => match self.look_up(resource, None)? {
                Some(Given::Buffer(buffer)) => {
                    buffer.check_counted()?;
                    return Ok((buffer.live_len().into(), Some(buffer)));
                }
                Some(other) => extent_of(&other)?,
                None => None,
            },
        };
        let extent = extent.ok_or_else(|| over.misfit("over", OVER_TAKES))?;
        Ok((Size::Fixed(extent), None))
    }

    /// The size of what a binding was given, if the entry point uses it and it counts toward the extent.
    #[inline]
    fn size_of(&self, index: usize) -> Result<Option<Size>, AbiError> {
        let facts = &self.entry.bindings[index];
        let kind = &self.entry.interface.schema.bindings[index].kind;
        if !facts.usage.used && !facts.is_measured
            || matches!(kind, BindingKind::Texture(it) if matches!(it.dimension, Dimension::Cube | Dimension::CubeArray))
        {
            return Ok(None);
        }
        let Some(buffer) = self.planner.bound[index].as_deref() else {
            let given = self.given(index).map(extent_of).transpose()?;
            return Ok(given.flatten().map(Size::Fixed));
        };
        // An output's count is of its earlier contents, which only matter if the launch reads them.
        let is_reset =
            || self.entry.interface.roles[index] == Role::Append && !self.planner.keeps(index);
        let is_counted = (!self.planner.outputs.contains(&index)
            || facts.usage.read && !is_reset())
            && buffer.live_count().is_some();
        Ok(match facts.elements {
            None if facts.slot.is_some() => None,
            _ if is_counted => Some(buffer.live_len().into()),
            Some(elements) => Some(Size::Fixed([elements.len(buffer), 1, 1])),
            None => Some(Size::Fixed([buffer.len(), 1, 1])),
        })
    }

    /// The size that all the arguments have, and a buffer that has it as its live count.
    #[inline]
    fn common_size(&self) -> Result<(Size, Option<Cow<'a, Buffer>>), AbiError> {
        let is_output = |index: &usize| self.planner.outputs.contains(index);
        let indices = 0..self.entry.bindings.len();
        let mut common = None;
        for index in indices
            .clone()
            .filter(|it| !is_output(it))
            .chain(indices.filter(is_output))
        {
            let Some(size) = self.size_of(index)? else {
                continue;
            };
            let buffer = &self.planner.bound[index];
            let (first, counted) = common.get_or_insert_with(|| (size, buffer.clone()));
            // An output with a counted input's capacity has room for whatever is live in that.
            let room = || counted.as_deref().map(|it| Size::Fixed([it.len(), 1, 1]));
            if size != *first && !(is_output(&index) && room() == Some(size)) {
                return Err(self.disagreement());
            }
        }
        common.ok_or_else(|| ArgumentError::NoExtent.into())
    }

    #[cold]
    fn disagreement(&self) -> AbiError {
        let describe = |(index, name)| {
            Some(match self.size_of(index).ok()?? {
                Size::Fixed(extent) => format!("`{name}` has {}", spell(extent)),
                Size::Live { capacity, .. } => {
                    format!("`{name}` has a live count of its own, of up to {capacity}")
                }
            })
        };
        let names = self.entry.interface.names.iter().enumerate();
        let sizes = Vec::from_iter(names.filter_map(describe)).join(", ");
        ArgumentError::Extents { sizes }.into()
    }

    /// Refuses an extent that whole workgroups may pass.
    #[cold]
    fn check_whole_workgroups(&self, size: Size) -> Result<(), ArgumentError> {
        let workgroup = self.entry.signature.workgroup_size.map(u64::from);
        let passes = match size {
            Size::Fixed(extent) if (0..3).all(|axis| extent[axis] % workgroup[axis] == 0) => {
                return Ok(());
            }
            Size::Fixed(extent) => format!("pass the extent of {}", spell(extent)),
            Size::Live { .. } if workgroup == [1; 3] => return Ok(()),
            Size::Live { .. } => "may pass the live count".into(),
        };
        Err(ArgumentError::Unguarded {
            entry: self.entry.shader.entry_point().into(),
            workgroup: spell(workgroup),
            passes,
        })
    }
}

/// The extent of a texture, or the vertex count of a mesh.
fn extent_of(given: &Given<'_>) -> Result<Option<[u64; 3]>, AbiError> {
    Ok(match given {
        Given::Resource(bind) => {
            bind.check_alive()?;
            bind.extent().map(|extent| extent.map(u64::from))
        }
        Given::Mesh(mesh) => Some([mesh.count()?.into(), 1, 1]),
        Given::Buffer(_) | Given::Uniform(_) => None,
    })
}

fn spell(extent: [u64; 3]) -> String {
    match extent {
        [x, 1, 1] => x.to_string(),
        [x, y, 1] => format!("{x} x {y}"),
        [x, y, z] => format!("{x} x {y} x {z}"),
    }
}
