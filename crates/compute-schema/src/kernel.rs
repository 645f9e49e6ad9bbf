//! What a `bindings.yaml` says of the shader as a kernel: its workgroup, outputs and determinism.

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
