//! naga lets a parameter point only into `function` or `private` memory. WGSL's
//! `unrestricted_pointer_parameters` also allows storage, uniform and workgroup memory.
//!
//! Those hold only module-scope variables, and a pointer cannot be stored or chosen at run time. So
//! each call knows its argument's variable and path. It gets a copy of the callee that names that
//! place itself, and passes only the indices. Later stages see ordinary accesses. A storage texture
//! is passed the same way, so that they know which one is written.

use std::collections::HashMap;
use std::mem::take;
use std::ops::Range;

use naga::common::wgsl::TypeContext;
use naga::front::Typifier;
use naga::proc::{ResolveContext, TypeResolution};
use naga::{
    AddressSpace, Arena, Block, Expression, Function, FunctionArgument, GlobalVariable, Handle,
    Literal, Module, Scalar, Span, Statement, Type, TypeInner,
};

use crate::ir::{self, Builder, Edit};
use crate::parse::Context;
use crate::text::{Diagnostic, quote};

/// What a pointer names, but for the values of its indices.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Place {
    variable: Handle<GlobalVariable>,
    /// Outermost first. Each step keeps its text, where checked mode reports a bad index.
    path: Vec<(Step, Option<Range<usize>>)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Step {
    /// A member, or a constant index.
    Fixed(u32),
    /// An index that the caller passes.
    Passed(Scalar),
}

/// A function as it was parsed, and the place of each of its arguments that needs one.
type Callee = (Handle<Function>, Vec<Option<Place>>);

/// Replaces each function that has such a parameter with its copies. One that is never called goes.
/// The module has one entry point, and has not been validated.
pub(crate) fn specialize_callees(
    context: Context<'_>,
    module: &mut Module,
) -> Result<(), Diagnostic> {
    let generic = |(_, function)| is_generic(module, function);
    if !module.functions.iter().any(generic) {
        return Ok(());
    }
    let parsed = module.functions.take();
    let mut entry = take(&mut module.entry_points[0].function);
    let mut copier = Copier {
        context,
        module,
        parsed: &parsed,
        copies: HashMap::new(),
        operations: 0,
    };
    for (handle, function, span) in ir::spanned(&parsed) {
        if !is_generic(copier.module, function) {
            copier.copy((handle, vec![None; function.arguments.len()]), span)?;
        }
    }
    copier.redirect_calls(&mut entry)?;
    module.entry_points[0].function = entry;
    Ok(())
}

fn is_generic(module: &Module, function: &Function) -> bool {
    let mut parameters = function.arguments.iter();
    parameters.any(|parameter| needs_place(module, parameter))
}

fn needs_place(module: &Module, parameter: &FunctionArgument) -> bool {
    match module.types[parameter.ty].inner {
        TypeInner::Image { class, .. } => matches!(class, naga::ImageClass::Storage { .. }),
        ref other => other
            .pointer_space()
            .is_some_and(|it| !matches!(it, AddressSpace::Function | AddressSpace::Private)),
    }
}

struct Copier<'a> {
    context: Context<'a>,
    /// Takes the copies, each after those that it calls.
    module: &'a mut Module,
    parsed: &'a Arena<Function>,
    copies: HashMap<Callee, Handle<Function>>,
    /// The expressions and statements of the copies that have places.
    operations: u64,
}

impl Copier<'_> {
    /// The function that stands for a callee. `call` is blamed if it passes a limit.
    fn copy(&mut self, callee: Callee, call: Span) -> Result<Handle<Function>, Diagnostic> {
        if let Some(&copy) = self.copies.get(&callee) {
            return Ok(copy);
        }
        let (original, places) = &callee;
        let mut function = self.parsed[*original].clone();
        if places.iter().any(Option::is_some) {
            self.name_places(&mut function, places);
            self.spend(&function, call)?;
        }
        self.redirect_calls(&mut function)?;
        let span = self.parsed.get_span(*original);
        let copy = self.module.functions.append(function, span);
        self.copies.insert(callee, copy);
        Ok(copy)
    }

    fn spend(&mut self, copy: &Function, call: Span) -> Result<(), Diagnostic> {
        let limits = self.context.limits();
        self.operations += (copy.expressions.len() + ir::statements(&copy.body).count()) as u64;
        let passed = if self.operations > limits.max_inlined_operations {
            let limit = limits.max_inlined_operations;
            format!("{limit} operations (`max_inlined_operations`)")
        } else if self.copies.len() >= limits.max_declarations {
            format!("{} functions (`max_declarations`)", limits.max_declarations)
        } else {
            return Ok(());
        };
        let message = format!("with this call, the shader grows past the limit of {passed}");
        let note = "a function is copied for each place in storage, uniform or workgroup memory that it is given";
        Err(self.context.error(call, message).with_note(note))
    }

    /// Has a function reach the places by itself. Each pointer leaves an unused `u32` behind, so
    /// that errors count the parameters as the author does. The indices follow the last parameter.
    fn name_places(&mut self, function: &mut Function, places: &[Option<Place>]) {
        let mut parameter = |scalar| {
            let inner = TypeInner::Scalar(scalar);
            let ty = Type { name: None, inner };
            FunctionArgument {
                name: None,
                ty: self.module.types.insert(ty, Span::UNDEFINED),
                binding: None,
            }
        };
        for (position, place) in places.iter().enumerate() {
            let Some(place) = place else { continue };
            function.arguments[position] = parameter(Scalar::U32);
            for (step, _) in &place.path {
                if let Step::Passed(scalar) = *step {
                    function.arguments.push(parameter(scalar));
                }
            }
        }
        ir::rebuild(function, &mut NamePlaces(places));
    }

    /// Points each call at its copy. The function itself has no parameter left that needs a place.
    fn redirect_calls(&mut self, function: &mut Function) -> Result<(), Diagnostic> {
        let mut body = take(&mut function.body);
        let (mut types, mut results) = (Typifier::new(), Vec::new());
        for (call, span) in calls_in(&mut body) {
            let Statement::Call {
                function: callee,
                arguments,
                result,
            } = call
            else {
                continue;
            };
            let places = self.pass_indices(function, &mut types, *callee, arguments, span)?;
            *callee = self.copy((*callee, places), span)?;
            results.extend(result.map(|result| (result, *callee)));
        }
        // Until here, the types of results were looked up among the parsed functions.
        for (result, callee) in results {
            function.expressions[result] = Expression::CallResult(callee);
        }
        function.body = body;
        Ok(())
    }

    /// Changes a call's arguments to those of a copy, and returns the places of its pointers.
    fn pass_indices(
        &self,
        caller: &mut Function,
        types: &mut Typifier,
        callee: Handle<Function>,
        arguments: &mut Vec<Handle<Expression>>,
        call: Span,
    ) -> Result<Vec<Option<Place>>, Diagnostic> {
        let callee = &self.parsed[callee];
        let mut places = vec![None; callee.arguments.len()];
        if !is_generic(self.module, callee) {
            return Ok(places);
        }
        let name = quote(callee.name.as_deref().unwrap_or_default());
        let (takes, given) = (places.len(), arguments.len());
        if takes != given {
            let message = format!("{name} takes {takes} arguments, not {given}");
            return Err(self.context.error(call, message));
        }
        for (position, parameter) in callee.arguments.iter().enumerate() {
            if !needs_place(self.module, parameter) {
                continue;
            }
            let pointer = arguments[position];
            let Some((place, indices)) = self.place_of(caller, types, pointer, parameter.ty) else {
                let ty = self.module.to_ctx().type_to_string(parameter.ty);
                let message = format!("argument {} of {name} must be a `{ty}`", position + 1);
                return Err(self.context.error(call, message));
            };
            let unused = Expression::Literal(Literal::U32(0));
            arguments[position] = caller.expressions.append(unused, call);
            arguments.extend(indices);
            places[position] = Some(place);
        }
        Ok(places)
    }

    /// The place that a pointer names, and its indices. `None` unless it has the type `expected`.
    fn place_of(
        &self,
        caller: &Function,
        types: &mut Typifier,
        mut pointer: Handle<Expression>,
        expected: Handle<Type>,
    ) -> Option<(Place, Vec<Handle<Expression>>)> {
        let (module, expressions) = (&*self.module, &caller.expressions);
        let mut scope =
            ResolveContext::with_locals(module, &caller.local_variables, &caller.arguments);
        scope.functions = self.parsed;
        types.grow(pointer, expressions, &scope).ok()?;
        if !module.compare_types(&TypeResolution::Handle(expected), &types[pointer]) {
            return None;
        }
        let (mut path, mut indices) = (Vec::new(), Vec::new());
        let variable = loop {
            let (base, step) = match expressions[pointer] {
                Expression::GlobalVariable(variable) => break variable,
                Expression::AccessIndex { base, index } => (base, Step::Fixed(index)),
                Expression::Access { base, index } => {
                    indices.insert(0, index);
                    let scalar = types.get(index, &module.types).scalar()?;
                    (base, Step::Passed(scalar))
                }
                _ => return None,
            };
            path.insert(0, (step, expressions.get_span(pointer).to_range()));
            pointer = base;
        };
        Some((Place { variable, path }, indices))
    }
}

/// The calls of a block at any depth.
fn calls_in(body: &mut Block) -> Vec<(&mut Statement, Span)> {
    let (mut calls, mut blocks) = (Vec::new(), vec![body]);
    while let Some(block) = blocks.pop() {
        for (statement, span) in block.span_iter_mut() {
            match statement {
                Statement::Call { .. } => {
                    calls.push((statement, span.copied().unwrap_or_default()))
                }
                _ => ir::blocks_mut(statement, |inner| blocks.push(inner)),
            }
        }
    }
    calls
}

/// Has each pointer parameter stand for the path to its place.
struct NamePlaces<'a>(&'a [Option<Place>]);

impl Edit for NamePlaces<'_> {
    fn begin(&mut self, builder: &mut Builder<'_>) {
        let mut next_index = self.0.len() as u32;
        for (position, place) in (0..).zip(self.0) {
            let Some(place) = place else { continue };
            // naga's front end gives each parameter one expression, even if nothing uses it.
            let is_parameter = |it: &Expression| *it == Expression::FunctionArgument(position);
            let parameter = builder.old().fetch_if(is_parameter);
            let parameter = parameter.expect("a parameter has an expression");
            builder.set_span(builder.old().get_span(parameter));
            let mut base = builder.add(Expression::GlobalVariable(place.variable));
            for (step, text) in &place.path {
                builder.set_span(text.clone().map(Span::from).unwrap_or_default());
                let access = match *step {
                    Step::Fixed(index) => Expression::AccessIndex { base, index },
                    Step::Passed(_) => {
                        let index = builder.add(Expression::FunctionArgument(next_index));
                        next_index += 1;
                        Expression::Access { base, index }
                    }
                };
                base = builder.add(access);
            }
            builder.substitute(parameter, base);
        }
    }
}
