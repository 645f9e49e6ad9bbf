//! The nodes of a function's parameters, expressions and assignments.
//!
//! An expression's node leaves out the control flow, which is added where a statement takes it.

use naga::{
    AddressSpace, Binding, BuiltIn, Expression, Handle, ImageClass, Span, StorageAccess, TypeInner,
};

use super::graph::{Node, Step};
use super::statements::Walk;
use super::summary::{Scope, local_pointers};
use crate::analysis::portability::roots::{Root, pointer_space};
use crate::generate::EXTENT_VARIABLE;
use crate::ir;

impl Walk<'_, '_> {
    pub(super) fn take_parameters(&mut self) {
        let (module, function) = (self.parsed.module, self.function);
        for position in local_pointers(self.parsed, function) {
            self.variables.set(position, Node::pointee(position));
        }
        let is_authors_entry = function.name.as_deref() == Some(self.parsed.shader().entry_point());
        for (handle, expression, span) in ir::spanned(&function.expressions) {
            let Expression::FunctionArgument(position) = *expression else {
                continue;
            };
            let parameter = &function.arguments[position as usize];
            let members = match &module.types[parameter.ty].inner {
                TypeInner::Struct { members, .. } => &members[..],
                _ => &[],
            };
            let bindings = members.iter().map(|member| &member.binding);
            let mut bindings = bindings.chain([&parameter.binding]).flatten();
            let is_entry = std::ptr::eq(function, &module.entry_points[0].function);
            let mut value = match is_entry && bindings.any(|it| self.varies(it)) {
                true => Node::VARYING,
                false => Node::argument(position as usize),
            };
            if let Some(name) = parameter.name.as_ref().filter(|_| is_authors_entry) {
                let step = match members {
                    [] => Step::BuiltIn(name),
                    _ => Step::BuiltIns(name),
                };
                value = self.graph.step(step, span, &[value]);
            }
            self.values[handle.index()] = value;
        }
    }

    fn varies(&self, input: &Binding) -> bool {
        match input {
            Binding::BuiltIn(
                BuiltIn::WorkGroupId
                | BuiltIn::NumWorkGroups
                | BuiltIn::NumSubgroups
                | BuiltIn::SubgroupSize,
            ) => false,
            Binding::BuiltIn(BuiltIn::SubgroupId) => self.scope == Scope::Workgroup,
            _ => true,
        }
    }

    pub(super) fn evaluate(&mut self, handle: Handle<Expression>) {
        let expressions = &self.function.expressions;
        let span = expressions.get_span(handle);
        let mut value = match expressions[handle] {
            Expression::Load { pointer }
            | Expression::RayQueryGetIntersection { query: pointer, .. } => {
                self.values[handle.index()] = self.load(pointer, span);
                return;
            }
            Expression::ImageLoad { image, .. } => self.texel(image, span),
            _ => Node::UNIFORM,
        };
        ir::visit_operands(&mut expressions[handle].clone(), |operand| {
            value = self.graph.both(value, self.values[operand.index()]);
        });
        self.values[handle.index()] = value;
    }

    /// An expression's value, as a statement at this point of the control flow takes it.
    pub(super) fn used_here(&mut self, value: Handle<Expression>) -> Node {
        self.graph.both(self.values[value.index()], self.control)
    }

    /// The variable that a pointer leads into, if that is in a function's memory.
    pub(super) fn variable_of(&self, pointer: Handle<Expression>) -> Option<usize> {
        match self.roots.of(pointer)? {
            Root::Local(local) => Some(self.function.arguments.len() + local.index()),
            Root::Parameter(position) => {
                let space = pointer_space(self.parsed.module, self.function, position);
                (space == Some(AddressSpace::Function)).then_some(position)
            }
            Root::Global(_) => None,
        }
    }

    /// What a pointer leads to.
    pub(super) fn load(&mut self, pointer: Handle<Expression>, span: Span) -> Node {
        let (module, function) = (self.parsed.module, self.function);
        let address = self.values[pointer.index()];
        if let Some(variable) = self.variable_of(pointer) {
            return self.graph.both(self.variables.get(variable), address);
        }
        let (space, name) = match self.roots.of(pointer) {
            Some(Root::Global(global)) => {
                let global = &module.global_variables[global];
                (Some(global.space), global.name.as_ref())
            }
            Some(Root::Parameter(position)) => (
                pointer_space(module, function, position),
                function.arguments[position].name.as_ref(),
            ),
            _ => return address,
        };
        // The wrapper sets this variable once, from `num_workgroups`.
        let is_extent = || {
            name.is_some_and(|name| name == EXTENT_VARIABLE && self.parsed.syntax.generates(name))
        };
        let step = match space {
            Some(AddressSpace::Private) if !is_extent() => Step::Private(name),
            Some(AddressSpace::WorkGroup) => Step::Shared(name),
            Some(AddressSpace::Storage { access }) if access.contains(StorageAccess::STORE) => {
                Step::Shared(name)
            }
            _ => return address,
        };
        self.graph.step(step, span, &[Node::VARYING])
    }

    /// What a texture holds, wherever it is read.
    fn texel(&mut self, image: Handle<Expression>, span: Span) -> Node {
        let (module, function) = (self.parsed.module, self.function);
        let (ty, name) = match function.expressions[image] {
            Expression::GlobalVariable(global) => {
                let global = &module.global_variables[global];
                (global.ty, global.name.as_ref())
            }
            Expression::FunctionArgument(position) => {
                let parameter = &function.arguments[position as usize];
                (parameter.ty, parameter.name.as_ref())
            }
            _ => return Node::UNIFORM,
        };
        match module.types[ty].inner {
            TypeInner::Image {
                class: ImageClass::Storage { access, .. },
                ..
            } if access.contains(StorageAccess::STORE) => {
                self.graph.step(Step::Shared(name), span, &[Node::VARYING])
            }
            _ => Node::UNIFORM,
        }
    }

    /// Stores a value. A store to a part of a variable keeps what the whole depended on.
    pub(super) fn assign(&mut self, pointer: Handle<Expression>, value: Node, span: Span) {
        let Some(variable) = self.variable_of(pointer) else {
            return;
        };
        let function = self.function;
        let mut sources = vec![value, self.control];
        if let Expression::Access { .. } | Expression::AccessIndex { .. } =
            function.expressions[pointer]
        {
            sources.extend([self.values[pointer.index()], self.variables.get(variable)]);
        }
        let name = match self.roots.of(pointer) {
            Some(Root::Local(local)) => function.local_variables[local].name.as_ref(),
            _ => function.arguments[variable].name.as_ref(),
        };
        let stored = match name {
            Some(name) => self.graph.step(Step::Assignment(name), span, &sources),
            // The result of `&&` or `||`.
            None => self.graph.node(&sources),
        };
        self.variables.set(variable, stored);
    }
}
