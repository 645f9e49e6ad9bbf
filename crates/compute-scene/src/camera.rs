//! Where the frame is seen from.

use glam::{Mat4, Vec3};

use crate::SceneError;

/// A right-handed perspective camera. Depth runs from 0 at `near` to 1 at `far`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Camera {
    /// Where the camera is.
    pub position: Vec3,
    /// A point that the camera looks at.
    pub target: Vec3,
    /// Up in the picture. If the camera looks along this, -z stands in, or else +y.
    pub up: Vec3,
    /// The vertical field of view, in degrees.
    pub fov: f32,
    /// The width and the height of the picture, in pixels.
    pub size: [u32; 2],
    /// The distance of the nearest thing seen.
    pub near: f32,
    /// The distance of the farthest.
    pub far: f32,
}

impl Camera {
    /// What a dispatch binds the camera's uniform by.
    pub const KEY: &str = "@scene.camera";

    /// A camera with y up, which sees from 0.1 to 1,000.
    pub fn new(position: Vec3, target: Vec3, fov: f32, size: [u32; 2]) -> Self {
        Self {
            position,
            target,
            up: Vec3::Y,
            fov,
            size,
            near: 0.1,
            far: 1000.0,
        }
    }

    /// The matrix from the world to the camera, which looks along -z.
    pub fn view(&self) -> Mat4 {
        let forward = (self.target - self.position).normalize_or(Vec3::NEG_Z);
        let across = |up: Vec3| {
            Some(forward.cross(up.try_normalize()?)).filter(|right| right.length() > 1e-6)
        };
        let right = [self.up, Vec3::NEG_Z, Vec3::Y].into_iter().find_map(across);
        let right = right.unwrap_or(Vec3::X).normalize();
        let axes = [right, right.cross(forward), -forward];
        let [x, y, z] = axes.map(|axis| axis.extend(-axis.dot(self.position)));
        Mat4::from_cols(x, y, z, glam::Vec4::W).transpose()
    }

    /// The matrix from the camera to clip space, with y up.
    pub fn projection(&self) -> Mat4 {
        let height = 1.0 / (self.fov.to_radians() / 2.0).tan();
        let width = height * self.size[1] as f32 / self.size[0] as f32;
        let depth = self.far / (self.near - self.far);
        Mat4::from_cols_array_2d(&[
            [width, 0.0, 0.0, 0.0],
            [0.0, height, 0.0, 0.0],
            [0.0, 0.0, depth, -1.0],
            [0.0, 0.0, depth * self.near, 0.0],
        ])
    }

    /// The numbers of a `ZeroCamera`, or what is wrong with the camera.
    pub(crate) fn numbers(&self, max_side: u32) -> Result<Vec<f32>, SceneError> {
        let refuse = |problem: &str| Err(SceneError::Camera(problem.into()));
        if !(self.position.is_finite() && self.target.is_finite() && self.up.is_finite()) {
            return refuse("`position`, `target` and `up` must hold finite numbers");
        }
        if (self.target - self.position).try_normalize().is_none() {
            return refuse("`target` must differ from its `position`");
        }
        if !(self.fov > 0.0 && self.fov < 180.0) {
            return refuse("`fov` must be between 0 and 180 degrees");
        }
        if !self.size.iter().all(|side| (1..=max_side).contains(side)) {
            return refuse(&format!(
                "`width` and `height` must be from 1 to {max_side} (max_texture_dimension_2d)"
            ));
        }
        if !(self.near > 0.0 && self.far > self.near && self.far.is_finite()) {
            return refuse("`near` must be above 0, and its `far` finite and beyond that");
        }
        let matrices = [self.view(), self.projection()];
        let inverses = matrices.map(|matrix| matrix.as_dmat4().inverse().as_mat4());
        let all = matrices.iter().chain(&inverses);
        let columns = all.flat_map(Mat4::to_cols_array);
        let numbers = Vec::from_iter(columns.chain(self.position.extend(1.0).to_array()));
        if numbers.iter().all(|number| number.is_finite()) {
            Ok(numbers)
        } else {
            refuse("matrices overflow; its `fov`, `near` or `position` is too extreme")
        }
    }
}
