//! The first and the last steps of a checked entry point.

use naga::{
    Binding, BuiltIn, Expression, Function, FunctionArgument, Handle, Module, Statement, Type,
    TypeInner,
};

use super::nans;
use super::races::Races;
use super::sites::Sites;
use crate::ir::{self, Builder, Edit};

pub(super) const ENTER: &str = "zero_log_enter";

pub(super) struct Entry<'a> {
    pub(super) module: &'a Module,
    pub(super) sites: &'a Sites<'a>,
    pub(super) races: Option<&'a Races>,
    pub(super) follows_nans: bool,
    pub(super) workgroup_size: [u32; 3],
}

impl Entry<'_> {
    /// Has the entry point say first which invocation it is, and last what it found.
    pub(super) fn enclose(&self, function: &mut Function) {
        let triple = self.module.functions[self.sites.generated[ENTER]].arguments[0].ty;
        let mut input =
            |built_in| find_input(self.module, &mut function.arguments, built_in, triple);
        let mut steps = Steps {
            entry: self,
            id: input(BuiltIn::GlobalInvocationId),
            groups: self.races.map(|_| input(BuiltIn::NumWorkGroups)),
        };
        ir::rebuild(function, &mut steps);
    }
}

struct Steps<'a> {
    entry: &'a Entry<'a>,
    id: Input,
    groups: Option<Input>,
}

impl Edit for Steps<'_> {
    fn begin(&mut self, builder: &mut Builder<'_>) {
        let value = |builder: &mut Builder<'_>, (position, member): Input| {
            let argument = builder.add(Expression::FunctionArgument(position));
            member.map_or(argument, |member| builder.part(argument, member))
        };
        let (entry, id) = (self.entry, value(builder, self.id));
        entry.sites.call(builder, ENTER, [id]);
        if let Some((races, groups)) = entry.races.zip(self.groups) {
            let groups = value(builder, groups);
            races.begin(
                builder,
                entry.sites,
                entry.module,
                entry.workgroup_size,
                groups,
            );
        }
    }

    // naga ends every path through a function with a `return`.
    fn statement(&mut self, builder: &mut Builder<'_>, mut statement: Statement) {
        if matches!(statement, Statement::Return { .. }) {
            if let Some(races) = self.entry.races {
                races.end(builder, self.entry.sites);
            }
            if self.entry.follows_nans {
                self.entry.sites.call(builder, nans::END, []);
            }
        }
        builder.translate(&mut statement);
        builder.push(statement);
    }
}

/// An argument's position, and the member if it is a struct.
type Input = (u32, Option<u32>);

/// A built-in may be declared only once, so one is added only if the author has none.
fn find_input(
    module: &Module,
    arguments: &mut Vec<FunctionArgument>,
    built_in: BuiltIn,
    ty: Handle<Type>,
) -> Input {
    let binding = Some(Binding::BuiltIn(built_in));
    for (argument, position) in arguments.iter().zip(0..) {
        if argument.binding == binding {
            return (position, None);
        } else if let TypeInner::Struct { members, .. } = &module.types[argument.ty].inner
            && let Some(member) = members.iter().position(|it| it.binding == binding)
        {
            return (position, Some(member as u32));
        }
    }
    let name = None;
    arguments.push(FunctionArgument { name, ty, binding });
    (arguments.len() as u32 - 1, None)
}
