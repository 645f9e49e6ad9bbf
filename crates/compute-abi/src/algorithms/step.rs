//! The launches that the algorithms are made of, as plain data.

use compute_gpu::{Buffer, ElementType};
use compute_schema::Scalar;

use super::Op;
use super::element::{Numeric, Whole};
use super::expression::Checked;
use super::shape::{Shape, Tile};

/// One launch of an algorithm. Equal steps share a program.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Step {
    Clear,
    /// Folds stretches of the input, in tiles of the size that `Tiling` has.
    Reduce(Terms, Tiling),
    Scan(Terms, Carry),
    Compact(Terms, Carry, Whole),
    Histogram {
        values: Values,
        /// Whether a workgroup counts in its own memory first.
        is_local: bool,
    },
    /// Copies the elements, and stores each one's key and index.
    MakeKeys(Values, Whole),
    CountDigits(Keys),
    Scatter(Keys),
    Copy(Whole),
    Gather(Whole),
}

/// The numbers that stand for each element of the binding `src`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Values {
    pub(super) numbers: Numeric,
    pub(super) source: Source,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Source {
    /// The elements themselves, which lie this many words apart.
    Words(u32),
    Expression(Checked),
}

/// What is summed for each element of the binding `src`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Terms {
    /// Numbers, how they are combined, and the words from one result to the next.
    Values(Values, Op, u32),
    /// One for each flag of this type that is not zero.
    Flags(Scalar),
    /// One for each element that meets a condition.
    Where(Checked),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Tiling {
    Reduce,
    Scan,
    Compact,
}

/// How a tile learns the sum of the earlier tiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Carry {
    Given,
    LookBack,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Keys {
    pub(super) scalar: Scalar,
    pub(super) descending: bool,
    pub(super) has_values: bool,
}

impl Values {
    /// The type of a new buffer of the numbers that stand for `input`'s elements.
    pub(super) fn element_for(&self, input: &Buffer) -> ElementType {
        match self.source {
            Source::Words(_) => input.element().clone(),
            Source::Expression(_) => self.numbers.element(),
        }
    }
}

impl Terms {
    pub(super) const COUNTS: Self = Self::stored(Numeric::U32, Op::Add, 1);

    const fn stored(numbers: Numeric, op: Op, stride: u32) -> Self {
        let source = Source::Words(stride);
        Self::Values(Values { numbers, source }, op, stride)
    }

    /// The terms with which the totals of tiles are combined in their turn.
    pub(super) fn of_totals(&self) -> Self {
        match self {
            Self::Values(values, op, stride) => Self::stored(values.numbers, *op, *stride),
            Self::Flags(_) | Self::Where(_) => Self::COUNTS,
        }
    }

    /// The lanes of a term, each of which has workgroups of its own.
    pub(super) fn lanes(&self) -> u64 {
        match self {
            Self::Values(values, ..) => values.numbers.lanes.into(),
            Self::Flags(_) | Self::Where(_) => 1,
        }
    }

    /// The words from one total to the next.
    pub(super) fn stride(&self) -> u64 {
        match *self {
            Self::Values(.., stride) => stride.into(),
            Self::Flags(_) | Self::Where(_) => 1,
        }
    }

    pub(super) fn adds_floats(&self) -> bool {
        matches!(self, Self::Values(values, Op::Add, _) if values.numbers.scalar == Scalar::F32)
    }
}

impl Step {
    pub(super) fn tile(&self, shape: &Shape) -> Tile {
        match self {
            Self::Clear | Self::MakeKeys(..) | Self::Copy(_) | Self::Gather(_) => Tile {
                workgroup: 256,
                items: 1,
            },
            Self::Reduce(_, Tiling::Reduce) | Self::Histogram { .. } => shape.reduce,
            Self::Reduce(_, Tiling::Scan) | Self::Scan(..) => shape.scan,
            Self::Reduce(_, Tiling::Compact) | Self::Compact(..) => shape.compact,
            Self::Scatter(keys) => shape.sort[usize::from(keys.has_values)],
            Self::CountDigits(keys) => Tile {
                workgroup: 256,
                items: Self::Scatter(*keys).tile(shape).len() as u32 / 256,
            },
        }
    }

    /// The step's target in status records.
    pub(super) fn name(&self) -> &'static str {
        match self {
            Self::Clear => "clear",
            Self::Reduce(..) => "reduce",
            Self::Scan(..) => "scan",
            Self::Compact(..) => "compact",
            Self::Histogram { .. } => "histogram",
            Self::MakeKeys(..) => "make keys",
            Self::CountDigits(_) => "count digits",
            Self::Scatter(_) => "scatter",
            Self::Copy(_) => "copy",
            Self::Gather(_) => "gather",
        }
    }

    pub(super) fn terms(&self) -> Option<&Terms> {
        match self {
            Self::Reduce(terms, _) | Self::Scan(terms, _) | Self::Compact(terms, ..) => Some(terms),
            _ => None,
        }
    }

    pub(super) fn values(&self) -> Option<&Values> {
        match (self, self.terms()) {
            (Self::Histogram { values, .. } | Self::MakeKeys(values, _), _)
            | (_, Some(Terms::Values(values, ..))) => Some(values),
            _ => None,
        }
    }

    pub(super) fn expression(&self) -> Option<&Checked> {
        match (self.terms(), self.values().map(|values| &values.source)) {
            (Some(Terms::Where(checked)), _) | (_, Some(Source::Expression(checked))) => {
                Some(checked)
            }
            _ => None,
        }
    }

    /// The elements that the step moves, if it moves any.
    pub(super) fn whole(&self) -> Option<Whole> {
        match *self {
            Self::Compact(.., whole)
            | Self::MakeKeys(_, whole)
            | Self::Copy(whole)
            | Self::Gather(whole) => Some(whole),
            _ => None,
        }
    }

    /// Whether content can ask for any number of steps like this one.
    pub(super) fn is_open_ended(&self) -> bool {
        self.expression().is_some() || self.whole().is_some_and(|whole| whole.words > 1)
    }
}
