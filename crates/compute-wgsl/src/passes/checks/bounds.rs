//! Compares each index with its length, and each texel's coordinates with its texture's size.

use naga::{ArraySize, Expression, ImageQuery, Scalar, ScalarKind, Span, TypeInner};

use super::log::{Indexed, SiteKind};
use super::places::{self, Index, Length};
use super::sites::{Scope, Sites};
use super::texels::Texel;
use crate::ir::{Builder, Value};

const INDEX: &str = "zero_log_index";
const WITHIN: &str = "zero_log_within";

pub(super) struct Bounds<'a, 'b> {
    pub(super) sites: &'a mut Sites<'b>,
    pub(super) scope: Scope<'a>,
}

impl Bounds<'_, '_> {
    /// The arguments of a check, for an old index.
    fn arguments(
        &mut self,
        builder: &mut Builder<'_>,
        span: Span,
        indexed: Indexed,
        index: Value,
        is_signed: bool,
    ) -> [Value; 2] {
        let site = self
            .sites
            .add(span, SiteKind::Bounds { indexed, is_signed });
        [builder.literal(site), builder.convert(index, Scalar::U32)]
    }

    fn is_signed(&self, old: Value) -> bool {
        self.scope.type_of(old).scalar_kind() == Some(ScalarKind::Sint)
    }

    /// A pointer is checked where it is used: merely to take one out of range does no harm.
    pub(super) fn pointer(&mut self, builder: &mut Builder<'_>, pointer: Value) {
        for step in places::steps(self.scope, pointer) {
            let (index, is_signed) = match step.index {
                Index::Constant(index) => (builder.literal(index), false),
                Index::Computed(index) => (builder.new_handle(index), self.is_signed(index)),
            };
            let span = builder.old().get_span(step.access);
            let [site, index] =
                self.arguments(builder, span, Indexed::Array(step.path), index, is_signed);
            let length = match step.length {
                Length::Constant(length) => builder.literal(length),
                Length::Of(array) => {
                    let array = builder.new_handle(array);
                    builder.add(Expression::ArrayLength(array))
                }
            };
            self.sites.call(builder, INDEX, [site, index, length]);
        }
    }

    /// Checks an index into a value, such as a `const` or a `let`.
    pub(super) fn value(&mut self, builder: &mut Builder<'_>, base: Value, index: Value) {
        let length = match *self.scope.type_of(base) {
            TypeInner::Array {
                size: ArraySize::Constant(length),
                ..
            } => length.get(),
            TypeInner::Vector { size, .. } | TypeInner::Matrix { columns: size, .. } => size.into(),
            _ => return,
        };
        let (span, is_signed) = (builder.span(), self.is_signed(index));
        let text = self.sites.text(span);
        let name = text.rsplit_once('[').map_or(&*text, |(name, _)| name);
        let (index, length) = (builder.new_handle(index), builder.literal(length));
        let [site, index] = self.arguments(
            builder,
            span,
            Indexed::Array(name.to_owned()),
            index,
            is_signed,
        );
        self.sites.call(builder, INDEX, [site, index, length]);
    }

    pub(super) fn texel(&mut self, builder: &mut Builder<'_>, texel: Texel) {
        let (span, name) = (
            builder.span(),
            places::name_of(self.scope, texel.image).unwrap_or_default(),
        );
        let Some(level) = texel.level else {
            return self.coordinates(builder, texel, &name);
        };
        let (indexed, is_signed) = (
            Indexed::Texture(name.clone(), "level", "level count"),
            self.is_signed(level),
        );
        let (level, image) = (builder.new_handle(level), builder.new_handle(texel.image));
        let [site, level] = self.arguments(builder, span, indexed, level, is_signed);
        let query = ImageQuery::NumLevels;
        let arguments = [
            site,
            level,
            builder.add(Expression::ImageQuery { image, query }),
            builder.literal(0),
        ];
        let has_level = self.sites.evaluate(builder, WITHIN, arguments);
        builder.when(has_level, |builder| self.coordinates(builder, texel, &name));
    }

    fn coordinates(&mut self, builder: &mut Builder<'_>, texel: Texel, name: &str) {
        for axis in texel.axes(builder, self.sites, self.scope) {
            let indexed = Indexed::Texture(name.to_owned(), axis.name, axis.measure);
            let (span, is_signed) = (builder.span(), self.is_signed(axis.old));
            let [site, index] = self.arguments(builder, span, indexed, axis.index, is_signed);
            self.sites.call(builder, INDEX, [site, index, axis.length]);
        }
    }
}
