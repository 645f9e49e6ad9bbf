//! Random expressions of a wanted type.

use std::rc::Rc;

use super::programs::{Generator, Name};
use super::values::{Code, Place, Scalar, Type, Value};

/// When a value is known. An expression may use the names of its own stage and of earlier ones.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stage {
    Const,
    Override,
    /// A runtime value by WGSL's rules, which a compiler can work out all the same.
    Let,
    Runtime,
}

/// What an expression may be.
#[derive(Clone, Copy)]
pub(super) struct Want {
    pub(super) stage: Stage,
    pub(super) depth: u32,
    /// Whether its place converts an abstract value to the wanted type.
    pub(super) may_be_abstract: bool,
}

impl Want {
    pub(super) fn concrete(self) -> Self {
        Self {
            may_be_abstract: false,
            ..self
        }
    }

    pub(super) fn converted(self) -> Self {
        Self {
            may_be_abstract: true,
            ..self
        }
    }
}

type Expression = Code<Value>;

/// One scalar of a result, from one of each operand.
type Lanewise = fn(&[i64]) -> i64;

pub(super) fn load(place: Code<Place>) -> Expression {
    Code::new(place.text.clone(), move |machine| {
        let place = place.eval(machine);
        machine.at(&place).clone()
    })
}

/// `form` has a `$` for each operand. `compute` takes their scalars and gives those of the result.
fn operation(
    ty: &Type,
    form: &str,
    operands: Vec<Expression>,
    compute: impl Fn(&[Vec<i64>]) -> Vec<i64> + 'static,
) -> Expression {
    let texts = operands.iter().map(|it| it.text.as_str()).chain([""]);
    let text = form
        .split('$')
        .zip(texts)
        .flat_map(<[_; 2]>::from)
        .collect();
    let ty = ty.clone();
    Code::new(text, move |machine| {
        let operands = Vec::from_iter(operands.iter().map(|it| it.eval(machine).numbers()));
        ty.filled(&mut compute(&operands).into_iter().map(|it| machine.checked(it)))
    })
}

/// The same for each scalar on its own. An operand that is one scalar counts for them all.
fn lanewise(ty: &Type, form: &str, operands: Vec<Expression>, compute: Lanewise) -> Expression {
    let count = ty.zero().numbers().len();
    operation(ty, form, operands, move |operands| {
        let lane = |lane| Vec::from_iter(operands.iter().map(|it| it[lane % it.len()]));
        (0..count).map(|index| compute(&lane(index))).collect()
    })
}

/// Multiplies matrices that are stored by columns. The first has `inner` columns.
fn product(left: &[i64], right: &[i64], inner: usize) -> Vec<i64> {
    let rows = left.len() / inner;
    let entry = |column: &[i64], row| (0..inner).map(|k| left[k * rows + row] * column[k]).sum();
    (right.chunks(inner))
        .flat_map(|column| (0..rows).map(move |row| entry(column, row)))
        .collect()
}

impl Generator {
    pub(super) fn expression(&mut self, ty: &Type, mut want: Want) -> Expression {
        if self.one_in(4) {
            let stage = self.pick(&[Stage::Const, Stage::Const, Stage::Override, Stage::Let]);
            want.stage = want.stage.min(stage);
        }
        want.may_be_abstract &= want.stage == Stage::Const;
        let is_leaf = want.depth == 0;
        want.depth = want.depth.saturating_sub(1);
        loop {
            let made = match self.random.u32(..if is_leaf { 6 } else { 16 }) {
                0 => Some(self.zero(ty, want)),
                1..=3 => self.named(ty, want),
                4 | 5 if is_leaf => Some(self.literal(ty, want)),
                4..=7 => self.constructor(ty, want),
                8 | 9 => Some(self.part_of_a_value(ty, want)),
                10 => self.swizzle(ty, want),
                11 => self.select(ty, want),
                12 => self.matrix_product(ty, want),
                13 => self.conversion(ty, want),
                _ => self.operator(ty, want),
            };
            if let Some(expression) = made {
                return expression;
            }
        }
    }

    /// Operands that convert to each other's type, so that only one of them need be concrete.
    fn operands(&mut self, types: &[Type], want: Want) -> Vec<Expression> {
        let concrete = self.random.usize(..types.len());
        let want = |index| {
            if index == concrete {
                want
            } else {
                want.converted()
            }
        };
        (types.iter().enumerate())
            .map(|(index, ty)| self.expression(ty, want(index)))
            .collect()
    }

    fn zero(&mut self, ty: &Type, want: Want) -> Expression {
        let name = match *ty {
            Type::Vector(count, scalar) if want.may_be_abstract && scalar != Scalar::Bool => {
                format!("vec{count}")
            }
            _ => self.spelling(ty),
        };
        let zero = ty.zero();
        Code::new(format!("{name}()"), move |_| zero.clone())
    }

    fn literal(&mut self, ty: &Type, want: Want) -> Expression {
        let &Type::Scalar(scalar) = ty else {
            return self.constructor(ty, want).unwrap();
        };
        let number = self
            .random
            .i64(0..if scalar == Scalar::Bool { 2 } else { 10 });
        let text = match scalar {
            Scalar::Bool => (number == 1).to_string(),
            Scalar::F32 if want.may_be_abstract && self.one_in(2) => format!("{number}.0"),
            _ if want.may_be_abstract => number.to_string(),
            _ => format!("{number}{}", scalar.suffix()),
        };
        Code::new(text, move |_| Value::Number(number))
    }

    fn named(&mut self, ty: &Type, want: Want) -> Option<Expression> {
        let mut name = self.find(|name| {
            name.stage <= want.stage
                && name.ty.holds(ty)
                && (want.may_be_abstract || !name.is_abstract)
        })?;
        while name.ty != *ty {
            let parts = name.ty.parts().into_iter().enumerate();
            let holders = Vec::from_iter(parts.filter(|(_, part)| part.holds(ty)));
            let part = self.pick(&holders).0;
            name = self.part_of_a_name(name, part, want);
        }
        Some(load(name.place))
    }

    /// That part, or one of the same type that an index chooses.
    pub(super) fn part_of_a_name(&mut self, whole: Name, part: usize, want: Want) -> Name {
        let step = self.step(&whole.ty, part, whole.is_abstract, want);
        let base = whole.place;
        let place = Code::new(format!("{}{}", base.text, step.text), move |machine| {
            let Place { root, mut path } = base.eval(machine);
            path.push(step.eval(machine));
            Place { root, path }
        });
        Name {
            place,
            ty: whole.ty.parts().swap_remove(part),
            ..whole
        }
    }

    fn step(&mut self, whole: &Type, part: usize, is_abstract: bool, want: Want) -> Code<usize> {
        if is_abstract || want.depth == 0 || matches!(whole, Type::Struct(..)) || self.one_in(2) {
            return Code::new(whole.selector(part), move |_| part);
        }
        let count = whole.parts().len();
        let want = Want { depth: 0, ..want };
        let index = self.expression(&Type::Scalar(Scalar::U32), want.concrete());
        Code::new(format!("[{} % {count}]", index.text), move |machine| {
            index.eval(machine).number() as usize % count
        })
    }

    fn part_of_a_value(&mut self, ty: &Type, want: Want) -> Expression {
        let count = self.random.usize(2..=4);
        let mut wholes = vec![Type::Array(Rc::new(ty.clone()), 2)];
        match *ty {
            Type::Scalar(scalar) => wholes = vec![Type::Vector(count, scalar)],
            Type::Vector(rows, Scalar::F32) => wholes.push(Type::Matrix { columns: 2, rows }),
            _ => {}
        }
        let structs = self.structs.iter().filter(|it| it.parts().contains(ty));
        wholes.extend(structs.cloned());
        let whole = self.pick(&wholes);
        let parts = whole.parts();
        let candidates = Vec::from_iter((0..parts.len()).filter(|&index| parts[index] == *ty));
        let part = self.pick(&candidates);
        let step = self.step(&whole, part, want.may_be_abstract, want);
        let base = self.expression(&whole, want);
        Code::new(format!("{}{}", base.text, step.text), move |machine| {
            base.eval(machine).part(step.eval(machine)).clone()
        })
    }

    fn constructor(&mut self, ty: &Type, want: Want) -> Option<Expression> {
        let (inferred, parts) = match *ty {
            Type::Scalar(_) => return None,
            Type::Vector(count, scalar) if self.one_in(5) => {
                (Some(format!("vec{count}")), vec![Type::Scalar(scalar)])
            }
            Type::Vector(count, scalar) => {
                let (mut parts, mut left) = (Vec::new(), count);
                while left > 0 {
                    let lanes = self.random.usize(1..=left);
                    parts.push(Type::lanes(lanes, scalar));
                    left -= lanes;
                }
                (Some(format!("vec{count}")), parts)
            }
            Type::Matrix { columns, rows } => {
                let scalars = vec![Type::Scalar(Scalar::F32); columns * rows];
                let parts = if self.one_in(6) { scalars } else { ty.parts() };
                (Some(format!("mat{columns}x{rows}")), parts)
            }
            // naga cannot infer the type of an array from concrete and abstract arrays together.
            Type::Array(ref element, _) if matches!(**element, Type::Array(..)) => {
                (None, ty.parts())
            }
            Type::Array(..) => (Some("array".to_owned()), ty.parts()),
            Type::Struct(..) => (None, ty.parts()),
        };
        let (name, operands) = match inferred.filter(|_| self.one_in(2)) {
            Some(name) => (name, self.operands(&parts, want)),
            None => (self.spelling(ty), self.operands(&parts, want.converted())),
        };
        let form = format!("{name}({})", vec!["$"; parts.len()].join(", "));
        let count = ty.zero().numbers().len();
        Some(operation(ty, &form, operands, move |parts| {
            parts.concat().into_iter().cycle().take(count).collect()
        }))
    }

    fn swizzle(&mut self, ty: &Type, want: Want) -> Option<Expression> {
        let (count, scalar) = ty.as_lanes()?;
        let size = self.random.usize(2..=4);
        let lanes = Vec::from_iter((0..count).map(|_| self.random.usize(..size)));
        let letters = self.pick(&["xyzw", "rgba"]);
        let form = String::from_iter(lanes.iter().map(|&lane| &letters[lane..=lane]));
        let vector = self.expression(&Type::Vector(size, scalar), want);
        Some(operation(
            ty,
            &format!("$.{form}"),
            vec![vector],
            move |it| lanes.iter().map(|&lane| it[0][lane]).collect(),
        ))
    }

    fn select(&mut self, ty: &Type, want: Want) -> Option<Expression> {
        let (count, _) = ty.as_lanes()?;
        let mut operands = self.operands(&[ty.clone(), ty.clone()], want);
        let condition = Type::lanes(self.pick(&[1, count]), Scalar::Bool);
        operands.push(self.expression(&condition, want));
        Some(lanewise(ty, "select($, $, $)", operands, |it| {
            it[it[2] as usize]
        }))
    }

    fn matrix_product(&mut self, ty: &Type, want: Want) -> Option<Expression> {
        let inner = self.random.usize(2..=3);
        let matrix = |columns, rows| Type::Matrix { columns, rows };
        let vector = Type::Vector(inner, Scalar::F32);
        let factors = match *ty {
            Type::Vector(rows, Scalar::F32) if self.one_in(2) => [matrix(inner, rows), vector],
            Type::Vector(columns, Scalar::F32) => [vector, matrix(columns, inner)],
            Type::Matrix { columns, rows } => [matrix(inner, rows), matrix(columns, inner)],
            _ => return None,
        };
        let operands = self.operands(&factors, want);
        Some(operation(ty, "($ * $)", operands, move |it| {
            product(&it[0], &it[1], inner)
        }))
    }

    fn conversion(&mut self, ty: &Type, want: Want) -> Option<Expression> {
        let (count, to) = ty.as_lanes()?;
        let from = self.pick(&Scalar::ALL);
        let operand = vec![self.expression(&Type::lanes(count, from), want.concrete())];
        let name = self.spelling(ty);
        let plain = format!("{name}($)");
        Some(match (from, to) {
            (_, Scalar::Bool) => lanewise(ty, &plain, operand, |it| (it[0] != 0).into()),
            (Scalar::I32 | Scalar::F32, Scalar::U32) => {
                lanewise(ty, &format!("{name}(abs($))"), operand, |it| it[0].abs())
            }
            _ => lanewise(ty, &plain, operand, |it| it[0]),
        })
    }

    fn operator(&mut self, ty: &Type, want: Want) -> Option<Expression> {
        let pair = |ty: &Type| vec![ty.clone(); 2];
        let mut choices: Vec<(&str, Vec<Type>, Lanewise)> = Vec::new();
        let float = Type::Scalar(Scalar::F32);
        match (ty, ty.as_lanes()) {
            (Type::Matrix { .. }, _) => {
                choices.push(("($ + $)", pair(ty), |it| it[0] + it[1]));
                choices.push(("($ - $)", pair(ty), |it| it[0] - it[1]));
                choices.push(("($ * $)", vec![ty.clone(), float], |it| it[0] * it[1]));
            }
            (_, Some((count, _))) if count == 1 && self.one_in(4) => {
                return Some(self.reduction(ty, want));
            }
            (_, Some((count, Scalar::Bool))) => {
                let compared = Type::lanes(count, self.pick(&Scalar::ALL[1..]));
                choices.push(("(!$)", vec![ty.clone()], |it| 1 - it[0]));
                choices.push(("($ | $)", pair(ty), |it| it[0] | it[1]));
                choices.push(("($ == $)", pair(&compared), |it| (it[0] == it[1]).into()));
                choices.push(("($ <= $)", pair(&compared), |it| (it[0] <= it[1]).into()));
                if count == 1 {
                    choices.push(("($ && $)", pair(ty), |it| it[0] & it[1]));
                    choices.push(("($ || $)", pair(ty), |it| it[0] | it[1]));
                }
            }
            (_, Some((_, scalar))) => {
                if let Some(quotient) = self.quotient(ty, want) {
                    return Some(quotient);
                }
                let mixed = vec![Type::Scalar(scalar), ty.clone()];
                choices.push(("($ + $)", pair(ty), |it| it[0] + it[1]));
                choices.push(("($ * $)", pair(ty), |it| it[0] * it[1]));
                choices.push(("($ + $)", mixed, |it| it[0] + it[1]));
                choices.push(("min($, $)", pair(ty), |it| it[0].min(it[1])));
                choices.push(("max($, $)", pair(ty), |it| it[0].max(it[1])));
                if scalar != Scalar::U32 {
                    choices.push(("($ - $)", pair(ty), |it| it[0] - it[1]));
                    choices.push(("(-$)", vec![ty.clone()], |it| -it[0]));
                }
                if scalar != Scalar::F32 {
                    choices.push(("($ ^ $)", pair(ty), |it| it[0] ^ it[1]));
                }
            }
            _ => return None,
        }
        let (form, types, compute) = self.pick(&choices);
        Some(lanewise(ty, form, self.operands(&types, want), compute))
    }

    fn reduction(&mut self, ty: &Type, want: Want) -> Expression {
        let (_, scalar) = ty.as_lanes().unwrap();
        let size = self.random.usize(2..=4);
        let vector = Type::Vector(size, scalar);
        if scalar == Scalar::Bool {
            let operand = vec![self.expression(&vector, want)];
            return operation(ty, "all($)", operand, |it| vec![it[0].iter().product()]);
        }
        let operands = self.operands(&[vector.clone(), vector], want);
        operation(ty, "dot($, $)", operands, move |it| {
            product(&it[0], &it[1], size)
        })
    }

    /// Divides by a `let`, which may be zero.
    fn quotient(&mut self, ty: &Type, want: Want) -> Option<Expression> {
        let is_integer = matches!(ty.as_lanes()?.1, Scalar::I32 | Scalar::U32);
        if !(self.dialect.needs_retries && is_integer && want.stage >= Stage::Let) {
            return None;
        }
        let place = self
            .find(|it| it.stage == Stage::Let && it.ty == *ty)?
            .place;
        let operands = vec![self.expression(ty, want), load(place)];
        Some(lanewise(ty, "($ / $)", operands, |it| {
            it[0].checked_div(it[1]).unwrap_or(it[0])
        }))
    }
}
