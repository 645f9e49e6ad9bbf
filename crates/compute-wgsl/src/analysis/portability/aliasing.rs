//! WGSL's alias analysis: a call may not reach one variable by two names, if it writes by either.

use std::collections::HashMap;

use naga::{Expression, Function, Handle, Module, Span, Statement};

use super::notes::{is_authors, name_of, with_chain};
use super::roots::{Root, Roots, pointer_space};
use crate::ir;
use crate::parse::Parsed;
use crate::text::{Diagnostic, MAX_REPORTED};

/// WGSL's limit on a function's parameters, which also bounds the size of a function's summary.
pub(super) const MOST_PARAMETERS: usize = 255;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    Read,
    Write,
}

/// The pairs of accesses that may not go to one variable by two names.
const CONFLICTS: [(Access, Access); 3] = [
    (Access::Write, Access::Write),
    (Access::Write, Access::Read),
    (Access::Read, Access::Write),
];

/// An access, by one of the names that a function has for memory outside itself.
type Use = (Root, Access);

/// The uses of a function and of all that it calls, as sets of bits.
#[derive(Default)]
struct Uses {
    parameters: Vec<u64>,
    globals: Vec<u64>,
}

impl Uses {
    fn insert(&mut self, (root, access): Use) {
        let (words, index) = match root {
            Root::Local(_) => return,
            Root::Parameter(index) => (&mut self.parameters, index),
            Root::Global(global) => (&mut self.globals, global.index()),
        };
        let bit = 2 * index + access as usize;
        words.resize(words.len().max(bit / 64 + 1), 0);
        words[bit / 64] |= 1 << (bit % 64);
    }

    fn contains(&self, (root, access): Use) -> bool {
        let (words, index) = match root {
            Root::Local(_) => return false,
            Root::Parameter(index) => (&self.parameters, index),
            Root::Global(global) => (&self.globals, global.index()),
        };
        let bit = 2 * index + access as usize;
        (words.get(bit / 64)).is_some_and(|word| word >> (bit % 64) & 1 == 1)
    }

    fn add_globals_of(&mut self, callee: &Self) {
        let words = self.globals.len().max(callee.globals.len());
        self.globals.resize(words, 0);
        for (own, theirs) in self.globals.iter_mut().zip(&callee.globals) {
            *own |= theirs;
        }
    }
}

/// A call, with the root of each argument that is a pointer.
struct Call {
    callee: Handle<Function>,
    pointers: Vec<(usize, Root)>,
    span: Span,
}

/// What a function does by itself.
struct Body {
    uses: Vec<(Use, Span)>,
    calls: Vec<Call>,
}

impl Body {
    fn new(module: &Module, function: &Function) -> Self {
        let roots = Roots::new(module, function);
        let (mut accesses, mut calls) = (Vec::new(), Vec::new());
        for (_, expression, span) in ir::spanned(&function.expressions) {
            if let Expression::Load { pointer } = *expression {
                accesses.push((pointer, Access::Read, span));
            }
        }
        for (statement, span) in ir::statements(&function.body) {
            match *statement {
                Statement::Store { pointer, .. } | Statement::Atomic { pointer, .. } => {
                    accesses.push((pointer, Access::Write, span));
                }
                Statement::WorkGroupUniformLoad { pointer, .. } => {
                    accesses.push((pointer, Access::Read, span));
                }
                Statement::Call {
                    function: callee,
                    ref arguments,
                    ..
                } => {
                    let arguments = arguments.iter().take(MOST_PARAMETERS).enumerate();
                    let pointers = arguments.filter_map(|(at, &it)| Some((at, roots.of(it)?)));
                    calls.push(Call {
                        callee,
                        pointers: pointers.collect(),
                        span,
                    });
                }
                _ => {}
            }
        }
        let by_root = |(pointer, access, span)| Some(((roots.of(pointer)?, access), span));
        let uses = accesses.into_iter().filter_map(by_root).collect();
        Self { uses, calls }
    }
}

struct Analysis<'a> {
    parsed: &'a Parsed<'a>,
    /// One for each function so far. A function comes after all that it calls.
    bodies: Vec<Body>,
    uses: Vec<Uses>,
}

/// An error for each call with an aliased argument.
pub(super) fn check(parsed: &Parsed<'_>) -> Vec<Diagnostic> {
    let module = parsed.module;
    let takes_pointer = |function: &Function| {
        (0..function.arguments.len()).any(|at| pointer_space(module, function, at).is_some())
    };
    let mut errors = Vec::new();
    if !ir::functions(module).any(takes_pointer) {
        return errors;
    }
    let mut analysis = Analysis {
        parsed,
        bodies: Vec::new(),
        uses: Vec::new(),
    };
    for function in ir::functions(module) {
        let body = Body::new(module, function);
        let found = (body.calls.iter()).filter_map(|call| analysis.check_call(function, call));
        errors.extend(found.take(MAX_REPORTED - errors.len()));
        analysis.add(body);
    }
    errors
}

impl Analysis<'_> {
    fn add(&mut self, body: Body) {
        let mut uses = Uses::default();
        for &(used, _) in &body.uses {
            uses.insert(used);
        }
        for call in &body.calls {
            let callee = &self.uses[call.callee.index()];
            uses.add_globals_of(callee);
            for &(position, root) in &call.pointers {
                for access in [Access::Read, Access::Write] {
                    if callee.contains((Root::Parameter(position), access)) {
                        uses.insert((root, access));
                    }
                }
            }
        }
        self.bodies.push(body);
        self.uses.push(uses);
    }

    fn check_call(&self, caller: &Function, call: &Call) -> Option<Diagnostic> {
        let callee = &self.uses[call.callee.index()];
        // The callee's names for each of the caller's roots.
        let mut names: HashMap<Root, Vec<Root>> = HashMap::new();
        for &(position, root) in &call.pointers {
            let own_name = matches!(root, Root::Global(_)).then_some(root);
            let others = names.entry(root).or_insert(Vec::from_iter(own_name));
            for &other in &*others {
                for (this, that) in CONFLICTS {
                    let pair = [(other, that), (Root::Parameter(position), this)];
                    if pair.iter().all(|&used| callee.contains(used)) {
                        return Some(self.error(caller, call, root, position, pair));
                    }
                }
            }
            others.push(Root::Parameter(position));
        }
        None
    }

    fn error(
        &self,
        caller: &Function,
        call: &Call,
        root: Root,
        position: usize,
        pair: [Use; 2],
    ) -> Diagnostic {
        let module = self.parsed.module;
        let (callee, variable) = (&module.functions[call.callee], root.name(module, caller));
        let (callee, position) = (name_of(callee), position + 1);
        let message = match pair[0].0 {
            Root::Parameter(other) => format!(
                "arguments {} and {position} of {callee} are aliased: both point into {variable}",
                other + 1
            ),
            _ => format!(
                "argument {position} of {callee} is aliased: it points into {variable}, which {callee} also uses by name"
            ),
        };
        let chain = pair.map(|used| self.chain_to(call.callee, used)).concat();
        with_chain(self.parsed, self.parsed.error(call.span, message), &chain)
            .with_note("pass a copy, or pass the whole variable once with indices into it")
    }

    /// The calls that lead from a function to one of its uses, and then that use.
    fn chain_to(&self, mut at: Handle<Function>, (mut root, access): Use) -> Vec<(String, Span)> {
        let module = self.parsed.module;
        let mut chain = Vec::new();
        loop {
            let (function, body) = (&module.functions[at], &self.bodies[at.index()]);
            let (subject, object) = (name_of(function), root.name(module, function));
            if let Some(&(_, span)) = body.uses.iter().find(|it| it.0 == (root, access)) {
                let verb = match access {
                    Access::Read => "reads",
                    Access::Write => "writes",
                };
                chain.push((format!("{subject} {verb} {object}"), span));
                return chain;
            }
            let onward = body.calls.iter().find_map(|call| {
                let passed = call.pointers.iter().filter(|it| it.1 == root);
                let mut names = (passed.map(|it| Root::Parameter(it.0)))
                    .chain(matches!(root, Root::Global(_)).then_some(root));
                let callee = &self.uses[call.callee.index()];
                Some((call, names.find(|&name| callee.contains((name, access)))?))
            });
            let Some((call, name)) = onward else {
                return chain;
            };
            if is_authors(self.parsed, call.span) {
                let callee = name_of(&module.functions[call.callee]);
                let sentence = format!("{subject} reaches {object} through {callee}");
                chain.push((sentence, call.span));
            }
            at = call.callee;
            root = name;
        }
    }
}
