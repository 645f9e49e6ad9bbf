//! What becomes of a value that is loaded: which of its parts are used, and where.
//!
//! `let other = bodies[j];` loads a whole struct, but only what is used of it can change a result. The
//! value is followed into functions, out of them, and through variables that it is copied to.

use std::collections::{BTreeSet, HashMap};

use naga::{Expression, Function, Handle, Span, Statement};

use super::sites::Scope;
use crate::ir::{self, User, Users, Value};
use crate::syntax::Syntax;

/// `None` is the entry point.
type FunctionId = Option<Handle<Function>>;

/// Each path is the members, elements and lanes that lead to a part. The empty one is the whole value.
type Paths = BTreeSet<Vec<u32>>;

/// A value that is followed further, or has more paths, counts as used whole.
const MOST_STEPS: usize = 64;
const MOST_PATHS: usize = 256;

pub(super) struct Demand<'a> {
    functions: HashMap<FunctionId, (&'a Function, Users<'a>)>,
    /// For each function, the results of its calls.
    results: HashMap<FunctionId, Vec<(FunctionId, Value)>>,
    known: HashMap<(FunctionId, Value), Paths>,
    steps: usize,
}

fn whole() -> Paths {
    Paths::from([Vec::new()])
}

impl<'a> Demand<'a> {
    pub(super) fn new(functions: &[(FunctionId, &'a Function)]) -> Self {
        let mut results = HashMap::<_, Vec<_>>::new();
        for &(caller, function) in functions {
            for (value, expression) in function.expressions.iter() {
                if let Expression::CallResult(callee) = *expression {
                    results
                        .entry(Some(callee))
                        .or_default()
                        .push((caller, value));
                }
            }
        }
        Self {
            functions: functions
                .iter()
                .map(|&(id, it)| (id, (it, ir::users(it))))
                .collect(),
            results,
            known: HashMap::new(),
            steps: 0,
        }
    }

    /// The parts of a value, or of a variable's contents, that are used.
    pub(super) fn of(&mut self, id: FunctionId, value: Value) -> Paths {
        if let Some(known) = self.known.get(&(id, value)) {
            return known.clone();
        }
        // A value that leads back to itself meets this.
        self.known.insert((id, value), whole());
        let Some(users) = self.functions[&id]
            .1
            .get(&value)
            .filter(|_| self.steps < MOST_STEPS)
        else {
            return whole();
        };
        self.steps += 1;
        let paths: Paths = users
            .clone()
            .into_iter()
            .flat_map(|it| self.of_user(id, value, it))
            .collect();
        self.steps -= 1;
        if paths.len() > MOST_PATHS {
            return whole();
        }
        self.known.insert((id, value), paths.clone());
        paths
    }

    fn of_user(&mut self, id: FunctionId, value: Value, user: User<'a>) -> Paths {
        let expressions = &self.functions[&id].0.expressions;
        match user {
            User::Expression(user) => match expressions[user] {
                Expression::AccessIndex { index, .. } => self
                    .of(id, user)
                    .iter()
                    .map(|it| [&[index], &it[..]].concat())
                    .collect(),
                Expression::Swizzle { size, pattern, .. } => pattern[..size as usize]
                    .iter()
                    .map(|it| vec![it.index()])
                    .collect(),
                Expression::Load { .. } => self.of(id, user),
                _ => whole(),
            },
            User::Statement(&Statement::Store { pointer, .. }, _) => match expressions[pointer] {
                _ if pointer == value => Paths::new(),
                ref variable @ Expression::LocalVariable(_) => self.of_each(id, variable),
                _ => whole(),
            },
            User::Statement(
                Statement::Call {
                    function,
                    arguments,
                    ..
                },
                _,
            ) => {
                let positions = (0..).zip(arguments).filter(|it| *it.1 == value);
                positions
                    .flat_map(|it| {
                        self.of_each(Some(*function), &Expression::FunctionArgument(it.0))
                    })
                    .collect()
            }
            User::Statement(Statement::Return { .. }, _) => {
                let results = self.results.get(&id).cloned().unwrap_or_default();
                results
                    .into_iter()
                    .flat_map(|(caller, result)| self.of(caller, result))
                    .collect()
            }
            User::Statement(..) => whole(),
        }
    }

    /// The parts that a function uses of one of its variables or parameters.
    fn of_each(&mut self, id: FunctionId, named: &Expression) -> Paths {
        let (function, users) = &self.functions[&id];
        let mentions = function
            .expressions
            .iter()
            .filter(|it| it.1 == named && users.contains_key(&it.0));
        let mentions = Vec::from_iter(mentions.map(|it| it.0));
        mentions
            .into_iter()
            .flat_map(|it| self.of(id, it))
            .collect()
    }
}

/// Where the author wrote a load. naga gives a load the span of its pointer, which for a parameter or a
/// `let` is the declaration's.
pub(super) fn place_of_use(syntax: &Syntax<'_>, scope: Scope<'_>, load: Value) -> Span {
    let (expressions, names) = (
        &scope.function.expressions,
        &scope.function.named_expressions,
    );
    let own = expressions.get_span(load);
    let Some(start) = own.to_range().map(|it| it.start) else {
        return own;
    };
    let holder = match (names.get(&load), scope.users.get(&load).map(|it| it[0])) {
        (Some(name), _) => {
            let from = syntax.token_from(start);
            let statement = (0..from)
                .rfind(|&it| matches!(syntax.text_at(it), ";" | "{" | "}"))
                .unwrap_or(0);
            let declares =
                |&it: &usize| syntax.text_at(it) == "let" && syntax.text_at(it + 1) == name;
            let found = (statement..syntax.tokens.len())
                .find(declares)
                .filter(|&it| it > from);
            found.map(|it| syntax.span(it..it + 1))
        }
        (None, Some(User::Expression(user))) => expressions.get_span(user).to_range(),
        (None, Some(User::Statement(_, span))) => span.to_range(),
        (None, None) => None,
    };
    holder
        .filter(|it| !it.contains(&start))
        .map_or(own, Span::from)
}
