//! What a `bindings.yaml` says of the shader as a kernel: its workgroup, outputs, determinism and
//! checks.

use crate::{Position, Schema, SizeExpr};

/// The `workgroup` that the body must declare.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Workgroup {
    /// The invocations along each axis. An axis that is left out is 1.
    pub size: [u32; 3],
    /// Where the value stands.
    pub position: Position,
}

/// What a kernel promises about its results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Determinism {
    /// `exact`: outputs are written at places that the kernel computed.
    #[default]
    Exact,
    /// `float_order`: the order of appended elements may differ from run to run.
    FloatOrder,
}

/// The checks that a shader gets in checked mode. All are on unless the file says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[non_exhaustive]
pub struct Checks {
    /// Indices and texels that are out of range.
    pub bounds: bool,
    /// Accesses of two invocations to one place, in no fixed order.
    pub race: bool,
    /// NaNs that arithmetic gives, and that are stored.
    pub nan: bool,
}

impl Default for Checks {
    fn default() -> Self {
        Self {
            bounds: true,
            race: true,
            nan: true,
        }
    }
}

impl Checks {
    /// What a file calls the checks.
    pub const NAMES: [&str; 3] = ["bounds", "race", "nan"];

    /// The switch with one of those names.
    pub fn named(&mut self, name: &str) -> Option<&mut bool> {
        let switches = [&mut self.bounds, &mut self.race, &mut self.nan];
        Self::NAMES
            .into_iter()
            .zip(switches)
            .find(|it| it.0 == name)
            .map(|it| it.1)
    }
}

/// What it means when a dispatch appends more than its output can hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Overflow {
    /// `fail`: the dispatch has failed.
    #[default]
    Fail,
    /// `drop`: the surplus is meant to be dropped.
    Drop,
}

/// The `count` or `capacity` of a writable array buffer, and its `append`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Output {
    /// The elements to allocate.
    pub size: SizeExpr,
    /// Whether the size is given as `capacity` instead of `count`.
    pub is_capacity: bool,
    /// Whether the output has a live counter.
    pub append: bool,
    /// What appends past the capacity mean.
    pub overflow: Overflow,
    /// Where the size stands.
    pub position: Position,
}

impl Schema {
    /// The index of each binding that has an [`Output`], placed after every output whose `len`
    /// its size takes, and otherwise in list order.
    pub fn output_order(&self) -> Vec<usize> {
        let outputs = self.bindings.iter().map(|binding| binding.output.as_ref());
        let outputs: Vec<Option<&Output>> = outputs.collect();
        let mut waiting: Vec<bool> = outputs.iter().map(Option::is_some).collect();
        let mut order = Vec::new();
        // Outputs in a cycle never become ready, which is how parsing finds them.
        while let Some(ready) = (0..outputs.len()).find(|&index| {
            let mut needs = outputs[index]
                .iter()
                .flat_map(|output| output.size.bindings());
            waiting[index] && needs.all(|needed| waiting.get(needed) != Some(&true))
        }) {
            waiting[ready] = false;
            order.push(ready);
        }
        order
    }
}
