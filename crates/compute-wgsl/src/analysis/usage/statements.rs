//! Which statements can run, and what they touch.

use naga::{
    Block, Expression, Function, Handle, RayQueryFunction, Statement, SwitchCase, SwitchValue,
};

use super::binding::BindingUsage;
use super::calls::Walk;
use super::value::Value;

/// The ways that control can leave a statement, other than by returning.
#[derive(Clone, Copy, Default)]
pub(super) struct Exits {
    pub(super) goes_on: bool,
    breaks: bool,
    continues: bool,
}

impl Exits {
    fn or(self, other: Self) -> Self {
        Self {
            goes_on: self.goes_on || other.goes_on,
            breaks: self.breaks || other.breaks,
            continues: self.continues || other.continues,
        }
    }
}

impl Walk<'_, '_> {
    pub(super) fn block(&mut self, block: &Block) -> Exits {
        self.calls.open_blocks += 1;
        let mut exits = Exits {
            goes_on: true,
            ..Exits::default()
        };
        for statement in block {
            exits.goes_on = false;
            exits = exits.or(self.statement(statement));
            if !exits.goes_on {
                break;
            }
        }
        self.calls.open_blocks -= 1;
        exits
    }

    fn statement(&mut self, statement: &Statement) -> Exits {
        let mut exits = Exits::default();
        match *statement {
            Statement::Block(ref block) => exits = self.block(block),
            Statement::If {
                condition,
                ref accept,
                ref reject,
            } => exits = self.branch(self.value(condition), accept, reject),
            Statement::Switch {
                selector,
                ref cases,
            } => exits = self.switch(self.value(selector), cases),
            Statement::Loop {
                ref body,
                ref continuing,
                ..
            } => {
                let body = self.block(body);
                let repeats = body.goes_on || body.continues;
                if repeats {
                    self.block(continuing);
                }
                // Back ends and drivers break out of a loop that repeats for too long.
                exits.goes_on = repeats || body.breaks;
            }
            Statement::Break => exits.breaks = true,
            Statement::Continue => exits.continues = true,
            Statement::Return { value } => {
                let value = value.map_or(Value::Unknown, |value| self.consume(value));
                let earlier = self.summary.result.unwrap_or(value);
                self.summary.result = Some(earlier.either(value));
            }
            _ => {
                self.effect(statement);
                exits.goes_on = true;
            }
        }
        exits
    }

    fn branch(&mut self, condition: Value, accept: &Block, reject: &Block) -> Exits {
        let exits = match condition {
            Value::Bool(true) => self.block(accept),
            Value::Bool(false) => self.block(reject),
            _ => self.block(accept).or(self.block(reject)),
        };
        self.short_circuit(condition, accept, reject);
        exits
    }

    /// naga lowers `a && b` to `if a { t = b; } else { t = false; }` and one load of a nameless
    /// `t`.
    fn short_circuit(&mut self, condition: Value, accept: &Block, reject: &Block) {
        let last_store = |block: &Block| match block.last() {
            Some(&Statement::Store { pointer, value }) => Some((pointer, value)),
            _ => None,
        };
        if let Some((pointer, accepted)) = last_store(accept)
            && let Some((same, rejected)) = last_store(reject)
            && pointer == same
            && let Expression::LocalVariable(local) = self.function.expressions[pointer]
            && self.function.local_variables[local].name.is_none()
            && self.info[pointer].ref_count == 2
        {
            self.locals[local.index()] =
                condition.select(self.value(accepted), self.value(rejected));
        }
    }

    fn switch(&mut self, selector: Value, cases: &[SwitchCase]) -> Exits {
        let position = |value| cases.iter().position(|case| case.value == value);
        let label = match selector {
            Value::I32(value) => Some(SwitchValue::I32(value)),
            Value::U32(value) => Some(SwitchValue::U32(value)),
            _ => None,
        };
        let chosen = label.and_then(|label| position(label).or(position(SwitchValue::Default)));

        let mut exits = Exits::default();
        let mut falls_in = false;
        for (index, case) in cases.iter().enumerate() {
            if falls_in || chosen.is_none_or(|chosen| chosen == index) {
                let body = self.block(&case.body);
                falls_in = body.goes_on && case.fall_through;
                exits.goes_on |= body.breaks || (body.goes_on && !case.fall_through);
                exits.continues |= body.continues;
            }
        }
        exits.goes_on |= falls_in;
        exits
    }

    /// A statement after which control always goes on.
    fn effect(&mut self, statement: &Statement) {
        match *statement {
            Statement::Emit(ref range) => range.clone().for_each(|handle| self.emit(handle)),
            Statement::Store { pointer, value } => {
                self.consume(value);
                self.touch(pointer, BindingUsage::WRITTEN);
            }
            Statement::ImageStore { image, .. } => self.touch(image, BindingUsage::WRITTEN),
            Statement::Atomic { pointer, .. } => self.touch(pointer, BindingUsage::FULL),
            Statement::ImageAtomic { image, .. } => self.touch(image, BindingUsage::FULL),
            Statement::WorkGroupUniformLoad { pointer, .. } => {
                self.touch(pointer, BindingUsage::READ);
            }
            Statement::Call {
                function,
                ref arguments,
                result,
            } => self.call(function, arguments, result),
            Statement::RayQuery { ref fun, .. } => {
                if let RayQueryFunction::Initialize {
                    acceleration_structure,
                    ..
                } = *fun
                {
                    self.touch(acceleration_structure, BindingUsage::READ);
                }
            }
            Statement::ControlBarrier(_)
            | Statement::MemoryBarrier(_)
            | Statement::SubgroupBallot { .. }
            | Statement::SubgroupGather { .. }
            | Statement::SubgroupCollectiveOperation { .. }
            | Statement::SubgroupBallotFindBit { .. } => {}
            _ => self.is_opaque = true,
        }
    }

    fn call(
        &mut self,
        function: Handle<Function>,
        arguments: &[Handle<Expression>],
        result: Option<Handle<Expression>>,
    ) {
        let values = arguments.iter().map(|&each| self.consume(each)).collect();
        let callee = self.calls.summarize(function, values);
        self.summary.callees.push(callee);
        for (index, &argument) in arguments.iter().enumerate() {
            let how = self.calls.summaries[callee].arguments[index];
            if how.used {
                self.touch(argument, how);
            }
        }
        if let (Some(result), Some(value)) = (result, self.calls.summaries[callee].result) {
            self.values[result.index()] = value;
        }
    }
}
