//! What a shader really touches, once the code that its constants rule out is set aside.
//!
//! Every doubt is settled towards "used": a caller leaves out inputs on the strength of this.

mod binding;
mod calls;
mod expressions;
mod statements;
mod value;

use std::collections::{BTreeSet, HashSet};

use compute_schema::FilledBy;
use indexmap::IndexMap;
use naga::valid::ModuleInfo;
use naga::{Handle, Module, Type, TypeInner};
use serde::Serialize;

pub use binding::BindingUsage;

use crate::parse::Context;
use calls::{Part, Summaries, Touch};

/// What the entry point can reach, through calls and includes, in code that constants leave live.
///
/// It may call something used that no input would ever lead to, but never the reverse.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ShaderUsage {
    // Hidden, as the released API has no type of indexmap's.
    #[doc(hidden)]
    pub bindings: IndexMap<String, BindingUsage>,
    #[doc(hidden)]
    pub params: IndexMap<String, bool>,
    /// The author's functions that can run, the entry point among them, sorted.
    pub functions: Vec<String>,
    /// The author's structs that this code handles, and those inside them, sorted.
    pub structs: Vec<String>,
    /// The append outputs whose counters are written, by place in `bindings:`.
    #[serde(skip)]
    pub(crate) counted: BTreeSet<usize>,
}

/// The usage of a valid module that has one entry point and no overrides left.
pub(crate) fn analyze_usage(
    context: &Context<'_>,
    module: &Module,
    info: &ModuleInfo,
) -> ShaderUsage {
    let mut usage = ShaderUsage::default();
    for binding in &context.shader().schema().bindings {
        usage
            .bindings
            .insert(binding.name.clone(), BindingUsage::default());
    }
    for param in context.shader().authors_params() {
        usage.params.insert(param.name.clone(), false);
    }
    let mut functions = Vec::new();
    let mut types = Vec::new();
    for summary in Summaries::reachable(module, info) {
        functions.extend(summary.name);
        types.extend(summary.types);
        for touch in summary.touches {
            usage.record(context, module, touch);
        }
    }
    usage.functions = authors_own(context, functions);
    usage.structs = authors_own(context, structs_within(module, types));
    usage
}

impl ShaderUsage {
    /// Each declared binding's name and use, in order. The slots that one brings along count
    /// towards it.
    pub fn bindings(&self) -> impl ExactSizeIterator<Item = (&str, BindingUsage)> {
        self.bindings.iter().map(|(name, how)| (&**name, *how))
    }

    /// The use of the binding of this name, if there is one.
    pub fn binding(&self, name: &str) -> Option<BindingUsage> {
        self.bindings.get(name).copied()
    }

    /// Each param's name and whether it is read, in order.
    pub fn params(&self) -> impl ExactSizeIterator<Item = (&str, bool)> {
        self.params
            .iter()
            .map(|(name, is_read)| (&**name, *is_read))
    }

    /// Whether the param of this name is read, if there is one.
    pub fn param(&self, name: &str) -> Option<bool> {
        self.params.get(name).copied()
    }

    fn record(&mut self, context: &Context<'_>, module: &Module, touch: Touch) {
        let binding = module.global_variables[touch.global].binding.as_ref();
        let slots = context.generated.slots();
        let Some(slot) = binding.and_then(|binding| slots.get(binding.binding as usize)) else {
            return;
        };
        if let Some(index) = slot.declared_by {
            self.bindings[index].add(touch.how);
            self.counted
                .extend((slot.is_counter && touch.how.written).then_some(index));
        } else if slot.filled_by == FilledBy::Params {
            match touch.part {
                Part::Whole => self.params.values_mut().for_each(|used| *used = true),
                Part::Member(member) => {
                    // The count of a run is a member past the author's.
                    if let Some((_, used)) = self.params.get_index_mut(member as usize) {
                        *used = true;
                    }
                }
                Part::Undecided => {}
            }
        }
    }
}

fn structs_within(module: &Module, mut pending: Vec<Handle<Type>>) -> Vec<&str> {
    let mut seen = HashSet::new();
    let mut names = Vec::new();
    while let Some(handle) = pending.pop() {
        if !seen.insert(handle) {
            continue;
        }
        let ty = &module.types[handle];
        match &ty.inner {
            TypeInner::Struct { members, .. } => {
                names.extend(ty.name.as_deref());
                pending.extend(members.iter().map(|member| member.ty));
            }
            TypeInner::Array { base, .. } | TypeInner::Pointer { base, .. } => pending.push(*base),
            _ => {}
        }
    }
    names
}

fn authors_own(context: &Context<'_>, mut names: Vec<&str>) -> Vec<String> {
    let syntax = context.syntax;
    names.sort_unstable();
    names.dedup();
    names.retain(|name| {
        syntax
            .declaration(name)
            .and_then(|declaration| declaration.name)
            .is_some_and(|token| syntax.source.is_copied(syntax.tokens[token].start))
    });
    names.into_iter().map(str::to_owned).collect()
}
