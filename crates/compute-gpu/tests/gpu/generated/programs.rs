//! Random programs: a function, the declarations that it needs, and the checksum that it must give.

use std::mem::replace;
use std::rc::Rc;

use super::expressions::{Stage, Want, load};
use super::values::{Code, Machine, Place, Scalar, Type, Value};

/// The contents of the buffer `inputs`, which no compiler can know.
pub(super) const INPUTS: [u32; 4] = [3, 0, 7, 2];

/// What a shader's programs may use. Each changes how the whole shader is compiled.
#[derive(Clone, Copy, Debug)]
pub(super) struct Dialect {
    pub(super) has_overrides: bool,
    /// Whether it has what naga refuses at first, so that its text is edited and compiled again.
    pub(super) needs_retries: bool,
}

pub(super) struct Program {
    /// The function to call. It shows its values to `see`.
    pub(super) name: String,
    pub(super) text: String,
    pub(super) checksum: i32,
}

/// A name in scope, or a part of its value.
#[derive(Clone)]
pub(super) struct Name {
    pub(super) place: Code<Place>,
    pub(super) ty: Type,
    pub(super) stage: Stage,
    pub(super) is_abstract: bool,
    /// Its address space, if it may be written.
    pub(super) space: Option<&'static str>,
}

type Statement = Code<()>;

pub(super) struct Generator {
    pub(super) random: fastrand::Rng,
    pub(super) dialect: Dialect,
    pub(super) structs: Vec<Type>,
    scope: Vec<Name>,
    /// How many names at the start of the scope are constants and overrides of the module.
    constants: usize,
    /// The text of the structs, aliases and functions.
    module: String,
    /// How many names the shader has. Each ends in its number.
    names: usize,
}

fn sequence(statements: Vec<Statement>) -> Statement {
    let text = statements.iter().map(|it| it.text.as_str()).collect();
    Code::new(text, move |machine| {
        statements.iter().for_each(|it| it.eval(machine));
    })
}

fn want(stage: Stage, depth: u32) -> Want {
    Want {
        stage,
        depth,
        may_be_abstract: true,
    }
}

impl Generator {
    pub(super) fn new(seed: u64, dialect: Dialect) -> Self {
        Self {
            random: fastrand::Rng::with_seed(seed),
            dialect,
            structs: Vec::new(),
            scope: Vec::new(),
            constants: 0,
            module: String::new(),
            names: 0,
        }
    }

    /// The shader's next program. It shares no name with the others.
    pub(super) fn program(&mut self) -> Program {
        loop {
            (self.structs, self.scope, self.module) = Default::default();
            let declarations = self.declarations();
            let body = self.block(5, 2);
            let mut machine = Machine::default();
            declarations.eval(&mut machine);
            body.eval(&mut machine);
            if !machine.has_overflowed {
                let name = format!("program{}", self.number());
                let parts = (&self.module, declarations.text, body.text);
                return Program {
                    text: format!("{}{}fn {name}() {{\n{}}}\n", parts.0, parts.1, parts.2),
                    name,
                    checksum: machine.checksum,
                };
            }
        }
    }

    pub(super) fn one_in(&mut self, count: u32) -> bool {
        self.random.u32(..count) == 0
    }

    pub(super) fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        self.random.choice(choices).unwrap().clone()
    }

    /// Any name in scope that passes the test.
    pub(super) fn find(&mut self, test: impl Fn(&Name) -> bool) -> Option<Name> {
        let names = Vec::from_iter(self.scope.iter().filter(|name| test(name)));
        self.random.choice(names).cloned()
    }

    /// The type's name, or that of a new alias.
    pub(super) fn spelling(&mut self, ty: &Type) -> String {
        if !(self.dialect.needs_retries && self.one_in(10)) {
            return ty.name();
        }
        let alias = format!("Alias{}", self.number());
        self.module += &format!("alias {alias} = {};\n", ty.name());
        alias
    }

    fn number(&mut self) -> usize {
        self.names += 1;
        self.names
    }

    fn any_type(&mut self, depth: u32) -> Type {
        let scalar = self.pick(&[
            Scalar::Bool,
            Scalar::I32,
            Scalar::U32,
            Scalar::F32,
            Scalar::F32,
        ]);
        match self.random.u32(..if depth == 0 { 5 } else { 9 }) {
            0 => Type::Scalar(scalar),
            1..=4 => Type::Vector(self.random.usize(2..=4), scalar),
            5 => Type::Matrix {
                columns: self.random.usize(2..=3),
                rows: self.random.usize(2..=4),
            },
            6 | 7 => Type::Array(Rc::new(self.any_type(depth - 1)), 2),
            _ => {
                let members = vec![self.any_type(depth - 1), self.any_type(0)];
                let name = format!("Struct{}", self.number());
                let (first, second) = (members[0].name(), members[1].name());
                self.module += &format!("struct {name} {{ m0: {first}, m1: {second} }}\n");
                let ty = Type::Struct(name, members);
                self.structs.push(ty.clone());
                ty
            }
        }
    }

    /// A type that is in scope already, more often than not, so that names get used.
    fn likely_type(&mut self) -> Type {
        match self.find(|_| true).filter(|_| self.one_in(2)) {
            Some(name) => name.ty,
            None => self.any_type(2),
        }
    }

    fn declarations(&mut self) -> Statement {
        let mut all = vec![self.declaration("const"), self.declaration("const")];
        if self.dialect.has_overrides {
            all.extend([self.declaration("override"), self.declaration("override")]);
        }
        self.constants = self.scope.len();
        all.push(self.declaration("var<private>"));

        for (index, input) in INPUTS.into_iter().enumerate() {
            let (root, mut name) = self.new_name(&Type::Scalar(Scalar::U32), Stage::Runtime, None);
            name.place.text = format!("inputs[{index}]");
            self.scope.push(name);
            all.push(Code::new(String::new(), move |machine| {
                machine.values.insert(root, Value::Number(input.into()));
            }));
        }
        sequence(all)
    }

    fn new_name(&mut self, ty: &Type, stage: Stage, space: Option<&'static str>) -> (usize, Name) {
        let root = self.number();
        let path = Vec::new();
        let place = Place { root, path };
        let name = Name {
            place: Code::new(format!("v{root}"), move |_| place.clone()),
            ty: ty.clone(),
            stage,
            is_abstract: false,
            space,
        };
        (root, name)
    }

    fn declaration(&mut self, keyword: &str) -> Statement {
        let (value_stage, stage, space) = match keyword {
            "const" => (Stage::Const, Stage::Const, None),
            "override" => (Stage::Override, Stage::Override, None),
            "var<private>" => (Stage::Override, Stage::Runtime, Some("private")),
            "var" => (Stage::Runtime, Stage::Runtime, Some("function")),
            _ if self.one_in(3) => (Stage::Runtime, Stage::Runtime, None),
            _ => (Stage::Let, Stage::Let, None),
        };
        let ty = match keyword {
            "override" => Type::Scalar(self.pick(&Scalar::ALL)),
            _ => self.likely_type(),
        };
        let (root, mut name) = self.new_name(&ty, stage, space);
        let want = want(value_stage, self.random.u32(0..=2));
        let (annotation, value) = if self.one_in(2) {
            (format!(": {}", ty.name()), self.expression(&ty, want))
        } else if keyword == "const" && self.one_in(2) {
            name.is_abstract = true;
            (String::new(), self.expression(&ty, want))
        } else {
            (String::new(), self.expression(&ty, want.concrete()))
        };
        let text = format!("{keyword} v{root}{annotation} = {};\n", value.text);
        self.scope.push(name);
        Code::new(text, move |machine| {
            let value = value.eval(machine);
            machine.values.insert(root, value);
        })
    }

    /// Some statements, which end by showing one variable.
    fn block(&mut self, length: u32, depth: u32) -> Statement {
        let outer = self.scope.len();
        let mut statements = Vec::from_iter((0..length).map(|_| self.statement(depth)));
        if let Some(variable) = self.find(|name| name.space.is_some()) {
            statements.push(self.show(&variable.ty, load(variable.place)));
        }
        self.scope.truncate(outer);
        sequence(statements)
    }

    fn statement(&mut self, depth: u32) -> Statement {
        loop {
            let made = match self.random.u32(..if depth == 0 { 10 } else { 14 }) {
                0 => Some(self.declaration("const")),
                1 | 2 => Some(self.declaration("let")),
                3 => Some(self.declaration("var")),
                4 => self.pointer(),
                5 | 6 => self.assignment(),
                7..=9 => {
                    let ty = self.likely_type();
                    let value = self.expression(&ty, want(Stage::Runtime, 3).concrete());
                    Some(self.show(&ty, value))
                }
                10 => Some(self.repetition(depth - 1)),
                11 => Some(self.branch(depth - 1)),
                _ => self.call(depth - 1),
            };
            if let Some(statement) = made {
                return statement;
            }
        }
    }

    /// Gives each scalar of a value to `see`.
    fn show(&mut self, ty: &Type, value: Code<Value>) -> Statement {
        fn calls(ty: &Type, path: &str) -> String {
            if let Type::Scalar(_) = ty {
                return format!(" see(i32({path}));");
            }
            (ty.parts().iter().enumerate())
                .map(|(index, part)| calls(part, &format!("{path}{}", ty.selector(index))))
                .collect()
        }
        let name = format!("v{}", self.number());
        let text = format!("let {name} = {};{}\n", value.text, calls(ty, &name));
        Code::new(text, move |machine| {
            let numbers = value.eval(machine).numbers();
            numbers.into_iter().for_each(|number| machine.see(number));
        })
    }

    /// A variable, or a part of one. No pointer can be had to a lane of a vector.
    fn target(&mut self, allows_lanes: bool) -> Option<Name> {
        let mut name = self.find(|name| name.space.is_some())?;
        loop {
            let parts = name.ty.parts().len();
            let is_vector = matches!(name.ty, Type::Vector(..));
            if parts == 0 || (is_vector && !allows_lanes) || self.one_in(4) {
                return Some(name);
            }
            let part = self.random.usize(..parts);
            name = self.part_of_a_name(name, part, want(Stage::Runtime, 1));
        }
    }

    fn assignment(&mut self) -> Option<Statement> {
        let Name { place, ty, .. } = self.target(true)?;
        let adds = ty.as_lanes().is_some_and(|it| it.1 != Scalar::Bool) && self.one_in(2);
        let value = self.expression(&ty, want(Stage::Runtime, 2));
        let operator = if adds { "+=" } else { "=" };
        let text = format!("{} {operator} {};\n", place.text, value.text);
        Some(Code::new(text, move |machine| {
            let (place, value) = (place.eval(machine), value.eval(machine));
            let pairs = std::iter::zip(machine.at(&place).numbers(), value.numbers());
            let mut numbers = pairs.map(|(old, new)| machine.checked(new + old * i64::from(adds)));
            *machine.at(&place) = ty.filled(&mut numbers);
        }))
    }

    /// The name of a new pointer to `target`, what it points to, and the statement that sets it.
    fn pointer_to(&mut self, target: Name) -> (String, Name, Statement) {
        let number = self.number();
        let place = Code::new(format!("(*p{number})"), move |machine| {
            machine.pointers[&number].clone()
        });
        let address = target.place;
        let set = Code::new(format!("&{}", address.text), move |machine| {
            let address = address.eval(machine);
            machine.pointers.insert(number, address);
        });
        (format!("p{number}"), Name { place, ..target }, set)
    }

    fn pointer(&mut self) -> Option<Statement> {
        let target = self.target(false)?;
        let (pointer, pointee, mut set) = self.pointer_to(target);
        self.scope.push(pointee);
        set.text = format!("let {pointer} = {};\n", set.text);
        Some(set)
    }

    /// Declares a function that takes a pointer and a value, and calls it. It names no other
    /// variable, so nothing is reached by two names.
    fn call(&mut self, depth: u32) -> Option<Statement> {
        let target = self.target(false)?;
        let pointer_type = format!("ptr<{}, {}>", target.space?, target.ty.name());
        let (pointer, pointee, set) = self.pointer_to(target);
        let ty = self.likely_type();
        let argument = self.expression(&ty, want(Stage::Runtime, 1));
        let (root, parameter) = self.new_name(&ty, Stage::Runtime, None);

        let mut scope = self.scope[..self.constants].to_vec();
        scope.extend([pointee, parameter]);
        let outer = replace(&mut self.scope, scope);
        let body = self.block(2, depth);
        self.scope = outer;
        let parameters = format!("{pointer}: {pointer_type}, v{root}: {}", ty.name());
        self.module += &format!("fn helper{root}({parameters}) {{\n{}}}\n", body.text);

        let text = format!("helper{root}({}, {});\n", set.text, argument.text);
        Some(Code::new(text, move |machine| {
            set.eval(machine);
            let argument = argument.eval(machine);
            machine.values.insert(root, argument);
            body.eval(machine);
        }))
    }

    fn repetition(&mut self, depth: u32) -> Statement {
        let count = self.random.i64(1..=3);
        let (root, counter) = self.new_name(&Type::Scalar(Scalar::U32), Stage::Runtime, None);
        self.scope.push(counter);
        let body = self.block(2, depth);
        self.scope.pop();
        let (start, step, inside) = (
            format!("var v{root} = 0u"),
            format!("v{root}++"),
            &body.text,
        );
        let text = if self.one_in(2) {
            format!("for ({start}; v{root} < {count}; {step}) {{\n{inside}}}\n")
        } else {
            let continuing = format!("continuing {{ {step}; break if v{root} == {count}; }}");
            format!("{start};\nloop {{\n{inside}{continuing}\n}}\n")
        };
        Code::new(text, move |machine| {
            for round in 0..count {
                machine.values.insert(root, Value::Number(round));
                body.eval(machine);
            }
        })
    }

    fn branch(&mut self, depth: u32) -> Statement {
        let condition = self.expression(&Type::Scalar(Scalar::Bool), want(Stage::Runtime, 2));
        let sides = [self.block(1, depth), self.block(1, depth)];
        let (reject, accept) = (&sides[0].text, &sides[1].text);
        let text = format!("if {} {{\n{accept}}} else {{\n{reject}}}\n", condition.text);
        Code::new(text, move |machine| {
            sides[condition.eval(machine).number() as usize].eval(machine);
        })
    }
}
