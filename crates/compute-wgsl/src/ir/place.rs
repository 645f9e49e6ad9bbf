//! Where in a global variable a pointer leads.

use naga::{Arena, Expression, GlobalVariable, Handle, Module, Type, TypeInner};

/// A part of a global variable, as far as the code alone tells.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub(crate) global: Handle<GlobalVariable>,
    /// The member, lane or element that each step takes. `None` is an index that is computed.
    pub(crate) steps: Vec<Option<u32>>,
}

impl Place {
    /// The place behind a pointer or a texture, unless it is local or an argument's.
    pub(crate) fn of(expressions: &Arena<Expression>, mut at: Handle<Expression>) -> Option<Self> {
        let mut steps = Vec::new();
        loop {
            let (base, step) = match expressions[at] {
                Expression::Access { base, .. } => (base, None),
                Expression::AccessIndex { base, index } => (base, Some(index)),
                Expression::GlobalVariable(global) => {
                    steps.reverse();
                    return Some(Self { global, steps });
                }
                _ => return None,
            };
            steps.push(step);
            at = base;
        }
    }

    /// The first computed index on the way to a pointer, counting from the pointer.
    pub(crate) fn computed_index(
        expressions: &Arena<Expression>,
        mut at: Handle<Expression>,
    ) -> Option<(Handle<Expression>, Handle<Expression>)> {
        loop {
            match expressions[at] {
                Expression::Access { base, index } => return Some((base, index)),
                Expression::AccessIndex { base, .. } => at = base,
                _ => return None,
            }
        }
    }

    /// Whether the two places can share memory.
    pub(crate) fn may_overlap(&self, other: &Self) -> bool {
        let mut steps = self.steps.iter().zip(&other.steps);
        self.global == other.global
            && steps.all(|(this, that)| this.is_none() || that.is_none() || this == that)
    }

    /// The place as its author might write it, such as `boxes[…].low`.
    pub(crate) fn name(&self, module: &Module) -> String {
        let mut name = module.global_variables[self.global]
            .name
            .clone()
            .unwrap_or_default();
        for (depth, &step) in self.steps.iter().enumerate() {
            let whole = self
                .type_at(module, depth)
                .map(|it| &module.types[it].inner);
            name += &match (whole, step) {
                (Some(TypeInner::Struct { members, .. }), Some(member)) => {
                    format!(
                        ".{}",
                        members[member as usize].name.as_deref().unwrap_or_default()
                    )
                }
                (_, Some(index)) => format!("[{index}]"),
                (_, None) => "[…]".to_owned(),
            };
        }
        name
    }

    /// The type that the first `depth` steps lead to, unless they go into a vector or a matrix.
    pub(crate) fn type_at(&self, module: &Module, depth: usize) -> Option<Handle<Type>> {
        let whole = module.global_variables[self.global].ty;
        let step = |ty: Handle<Type>, step: &Option<u32>| match &module.types[ty].inner {
            TypeInner::Array { base, .. } => Some(*base),
            TypeInner::Struct { members, .. } => Some(members[(*step)? as usize].ty),
            _ => None,
        };
        self.steps[..depth].iter().try_fold(whole, step)
    }
}
