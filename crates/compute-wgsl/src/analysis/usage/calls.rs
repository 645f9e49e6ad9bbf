//! One summary for each function and set of constant arguments, within fixed bounds.

use std::collections::HashMap;

use naga::valid::{FunctionInfo, ModuleInfo};
use naga::{Expression, Function, GlobalVariable, Handle, Module, Type};

use super::binding::BindingUsage;
use super::value::Value;

/// The sets of constant arguments that one function is walked for. It keeps the cost linear.
const MAX_SPECIALIZATIONS: usize = 32;

/// The blocks that may be open, in all callers together, where constants are still passed down.
/// Only that recurses through calls, so the stack holds this many and one function's own.
const MAX_SPECIALIZATION_DEPTH: usize = 64;

/// One access to a module-scope variable.
#[derive(Clone, Copy)]
pub(super) struct Touch {
    pub(super) global: Handle<GlobalVariable>,
    pub(super) part: Part,
    pub(super) how: BindingUsage,
}

/// How much of a variable an access concerns.
#[derive(Clone, Copy)]
pub(super) enum Part {
    Whole,
    Member(u32),
    /// A struct is loaded. What is taken from the loaded value makes touches of its own.
    Undecided,
}

/// What the live code of a function does.
#[derive(Default)]
pub(super) struct Summary<'a> {
    pub(super) name: Option<&'a str>,
    pub(super) touches: Vec<Touch>,
    /// What the function does through each argument that is a pointer, a texture or a sampler.
    pub(super) arguments: Vec<BindingUsage>,
    pub(super) types: Vec<Handle<Type>>,
    /// Indices into [`Summaries::summaries`].
    pub(super) callees: Vec<usize>,
    /// The value that the live `return`s agree on, once one has been met.
    pub(super) result: Option<Value>,
}

pub(super) struct Summaries<'a> {
    pub(super) module: &'a Module,
    info: &'a ModuleInfo,
    pub(super) summaries: Vec<Summary<'a>>,
    /// For each function, its summary for any arguments.
    general: Vec<usize>,
    /// For each function, its summaries by arguments.
    specialized: Vec<HashMap<Vec<Value>, usize>>,
    pub(super) open_blocks: usize,
}

/// One pass over one function. It meets each statement at most once, loops included, which is
/// enough because no value that it knows can differ between iterations.
pub(super) struct Walk<'a, 'c> {
    pub(super) calls: &'c mut Summaries<'a>,
    pub(super) function: &'a Function,
    pub(super) info: &'a FunctionInfo,
    pub(super) arguments: &'c [Value],
    /// For each expression that has been evaluated.
    pub(super) values: Vec<Value>,
    /// For each local variable. Only those that hold the result of `&&` or `||` are ever known.
    pub(super) locals: Vec<Value>,
    pub(super) summary: Summary<'a>,
    /// Whether the walk has met something that it cannot see through.
    pub(super) is_opaque: bool,
}

impl<'a> Summaries<'a> {
    /// The summaries of the entry point and of all that it calls, however indirectly.
    pub(super) fn reachable(module: &'a Module, info: &'a ModuleInfo) -> Vec<Summary<'a>> {
        let mut calls = Self {
            module,
            info,
            summaries: Vec::new(),
            general: Vec::new(),
            specialized: vec![HashMap::new(); module.functions.len()],
            open_blocks: 0,
        };
        // In a valid module a function comes after all that it calls.
        for (handle, function) in module.functions.iter() {
            let summary = calls.walk(function, &info[handle], &[]);
            calls.general.push(summary);
        }
        let entry = &module.entry_points[0].function;
        let mut pending = vec![calls.walk(entry, info.get_entry_point(0), &[])];

        let mut unreached: Vec<_> = calls.summaries.into_iter().map(Some).collect();
        let mut reached = Vec::new();
        while let Some(index) = pending.pop() {
            if let Some(summary) = unreached[index].take() {
                pending.extend(&summary.callees);
                reached.push(summary);
            }
        }
        reached
    }

    /// The index of a summary that holds for these arguments.
    pub(super) fn summarize(&mut self, function: Handle<Function>, arguments: Vec<Value>) -> usize {
        let known = &self.specialized[function.index()];
        if let Some(&summary) = known.get(&arguments) {
            return summary;
        }
        if known.len() >= MAX_SPECIALIZATIONS
            || self.open_blocks >= MAX_SPECIALIZATION_DEPTH
            || arguments.iter().all(|value| *value == Value::Unknown)
        {
            return self.general[function.index()];
        }
        let (module, info) = (self.module, self.info);
        let summary = self.walk(&module.functions[function], &info[function], &arguments);
        self.specialized[function.index()].insert(arguments, summary);
        summary
    }

    fn walk(
        &mut self,
        function: &'a Function,
        info: &'a FunctionInfo,
        arguments: &[Value],
    ) -> usize {
        let signature = function
            .arguments
            .iter()
            .map(|argument| argument.ty)
            .chain(function.result.iter().map(|result| result.ty));
        let mut walk = Walk {
            calls: self,
            function,
            info,
            arguments,
            values: vec![Value::Unknown; function.expressions.len()],
            locals: vec![Value::Unknown; function.local_variables.len()],
            summary: Summary {
                name: function.name.as_deref(),
                arguments: vec![BindingUsage::default(); function.arguments.len()],
                types: signature.collect(),
                ..Summary::default()
            },
            is_opaque: false,
        };
        if walk.block(&function.body).goes_on {
            walk.summary.result = Some(Value::Unknown);
        }
        if walk.is_opaque {
            walk.use_everything_named();
        }
        let summary = walk.summary;
        self.summaries.push(summary);
        self.summaries.len() - 1
    }
}

impl Walk<'_, '_> {
    fn use_everything_named(&mut self) {
        for (handle, expression) in self.function.expressions.iter() {
            if let Expression::GlobalVariable(_) | Expression::FunctionArgument(_) = expression {
                self.touch(handle, BindingUsage::FULL);
            }
        }
    }
}
