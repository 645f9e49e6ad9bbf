//! The texel that a `textureLoad` or a `textureStore` names.

use compute_schema::BindingKind;
use naga::{
    Expression, ImageClass, ImageDimension, ImageQuery, Module, Scalar, Statement,
    SwizzleComponent, TypeInner, VectorSize,
};

use super::places::name_of;
use super::sites::{Scope, Sites};
use crate::ir::{Builder, Value};

pub(super) const SIZE: &str = "zero_log_size";

/// Its handles are those of the old function.
#[derive(Clone, Copy)]
pub(super) struct Texel {
    pub(super) image: Value,
    coordinate: Value,
    layer: Option<Value>,
    pub(super) level: Option<Value>,
}

/// One of a texel's coordinates, or its layer.
pub(super) struct Axis {
    pub(super) name: &'static str,
    /// What the length is called.
    pub(super) measure: &'static str,
    /// The old expression that the index is, or is a lane of.
    pub(super) old: Value,
    /// A `u32`, so a negative index is a large one.
    pub(super) index: Value,
    pub(super) length: Value,
}

impl Texel {
    pub(super) fn loaded_by(expression: &Expression) -> Option<Self> {
        let &Expression::ImageLoad {
            image,
            coordinate,
            array_index: layer,
            level,
            ..
        } = expression
        else {
            return None;
        };
        Some(Self {
            image,
            coordinate,
            layer,
            level,
        })
    }

    /// The texel, and the value.
    pub(super) fn stored_by(statement: &Statement) -> Option<(Self, Value)> {
        let &Statement::ImageStore {
            image,
            coordinate,
            array_index: layer,
            value,
        } = statement
        else {
            return None;
        };
        Some((
            Self {
                image,
                coordinate,
                layer,
                level: None,
            },
            value,
        ))
    }

    /// The channels of an old value that the texture's format keeps, and their type.
    pub(super) fn kept(
        self,
        builder: &mut Builder<'_>,
        sites: &Sites<'_>,
        scope: Scope<'_>,
        old: Value,
    ) -> (Value, TypeInner) {
        let binding =
            name_of(scope, self.image).and_then(|it| sites.context.generated.binding(&it));
        let (vector, whole) = (builder.new_handle(old), scope.type_of(old));
        let (Some(BindingKind::StorageTexture(texture)), Some(scalar)) =
            (binding.map(|it| &it.kind), whole.scalar())
        else {
            return (vector, whole.clone());
        };
        match texture.format.channels() {
            1 => (builder.part(vector, 0), TypeInner::Scalar(scalar)),
            2 => {
                let (size, pattern) = (VectorSize::Bi, SwizzleComponent::XYZW);
                (
                    builder.add(Expression::Swizzle {
                        size,
                        vector,
                        pattern,
                    }),
                    TypeInner::Vector { size, scalar },
                )
            }
            _ => (vector, whole.clone()),
        }
    }

    pub(super) fn axes(
        self,
        builder: &mut Builder<'_>,
        sites: &Sites<'_>,
        scope: Scope<'_>,
    ) -> Vec<Axis> {
        const NAMES: [(&str, &str); 3] = [("x", "width"), ("y", "height"), ("z", "depth")];
        let [image, coordinate] = [self.image, self.coordinate].map(|it| builder.new_handle(it));
        let (level, coordinate) = (
            self.level.map(|it| builder.new_handle(it)),
            builder.convert(coordinate, Scalar::U32),
        );
        let ty = scope.type_of(self.image);
        let mut lengths = lengths(builder, sites, scope.module, image, ty, level);
        let layers = self.layer.and_then(|old| Some((old, lengths.pop()?)));
        let is_row = lengths.len() == 1;
        let axes = (0..)
            .zip(lengths)
            .zip(NAMES)
            .map(|((lane, length), (name, measure))| Axis {
                name,
                measure,
                old: self.coordinate,
                index: if is_row {
                    coordinate
                } else {
                    builder.part(coordinate, lane)
                },
                length,
            });
        let mut axes = Vec::from_iter(axes);
        if let Some((old, length)) = layers {
            let layer = builder.new_handle(old);
            axes.push(Axis {
                name: "layer",
                measure: "layer count",
                old,
                index: builder.convert(layer, Scalar::U32),
                length,
            });
        }
        axes
    }
}

/// A texture's size along each of its axes, and then its layers if it is an array.
///
/// The host gives that of a storage texture. naga asks for one's layers with invalid SPIR-V, and for
/// the size of a float and of a normalized one with HLSL that DXC refuses.
pub(super) fn lengths(
    builder: &mut Builder<'_>,
    sites: &Sites<'_>,
    module: &Module,
    image: Value,
    ty: &TypeInner,
    level: Option<Value>,
) -> Vec<Value> {
    let &TypeInner::Image {
        dim,
        arrayed,
        class,
    } = ty
    else {
        return Vec::new();
    };
    let sides = match dim {
        ImageDimension::D1 => 1,
        ImageDimension::D2 | ImageDimension::Cube => 2,
        ImageDimension::D3 => 3,
    };
    if let ImageClass::Storage { .. } = class
        && let Expression::GlobalVariable(global) = *builder.expression(image)
        && let Some(bound) = module.global_variables[global].binding
    {
        let slot = builder.literal(bound.binding);
        let size = sites.evaluate(builder, SIZE, [slot]);
        return Vec::from_iter((0..sides + u32::from(arrayed)).map(|it| builder.part(size, it)));
    }
    let mut ask = |query| builder.add(Expression::ImageQuery { image, query });
    let size = ask(ImageQuery::Size { level });
    let layers = arrayed.then(|| ask(ImageQuery::NumLayers));
    let side = |lane| {
        if sides == 1 {
            size
        } else {
            builder.part(size, lane)
        }
    };
    (0..sides).map(side).chain(layers).collect()
}
