//! The launches that the algorithms are made of, as plain data.

use compute_gpu::{Buffer, ElementType};
use compute_schema::Scalar;

use super::Op;
use super::element::{Cargo, Numeric, Whole};
use super::expression::Checked;
use super::shape::{MERGE_TILE, SORTED_TILE, Shape, Tile};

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
    /// Sorts each tile by the values, which it stores as keys.
    SortTiles(Values, Keys),
    Merge(Keys),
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
}

/// How a tile learns the sum of the earlier tiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Carry {
    /// The tile folds the earlier tiles itself.
    Refold,
    /// Earlier passes have reduced the tiles, and scanned their totals.
    Given,
    /// The tile reads the sums that the earlier tiles post.
    LookBack,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Keys {
    pub(super) scalar: Scalar,
    pub(super) descending: bool,
    pub(super) cargo: Cargo,
}

impl Keys {
    pub(super) fn has_cargo(self) -> bool {
        self.cargo != Cargo::default()
    }

    /// The keys, as the elements of a buffer.
    pub(super) fn stored(self) -> Values {
        Values {
            numbers: Numeric::scalar(self.scalar),
            source: Source::Words(1),
        }
    }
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
            Self::Reduce(_, Tiling::Scan) | Self::Scan(..) | Self::Compact(..) => shape.scan,
            Self::SortTiles(..) => SORTED_TILE,
            Self::Merge(_) => MERGE_TILE,
            Self::Scatter(_) => shape.radix,
            Self::CountDigits(_) => Tile {
                workgroup: 256,
                items: shape.radix.len() as u32 / 256,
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
            Self::SortTiles(..) => "sort tiles",
            Self::Merge(_) => "merge",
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
            | (Self::SortTiles(values, _), _)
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

    /// The keys that the step sorts, if it sorts any.
    pub(super) fn keys(&self) -> Option<Keys> {
        match *self {
            Self::SortTiles(_, keys)
            | Self::Merge(keys)
            | Self::CountDigits(keys)
            | Self::Scatter(keys) => Some(keys),
            _ => None,
        }
    }

    /// Whether content can ask for any number of steps like this one.
    pub(super) fn is_open_ended(&self) -> bool {
        let cargo = self.keys().map(|keys| keys.cargo).unwrap_or_default();
        let mut wholes = cargo.wholes().chain(self.whole());
        self.expression().is_some() || wholes.any(|whole| whole.words > 1)
    }
}
