//! Catching the device's errors before the host's handler sees them.

use std::pin::pin;
use std::task::{Context, Poll, Waker};

use crate::model::GpuError;

/// Runs `work` and returns the first error it caused, which the host's handler then never sees.
pub(crate) fn catch_errors<T>(
    device: &wgpu::Device,
    work: impl FnOnce() -> T,
) -> Result<T, GpuError> {
    use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
    catch_only([Validation, Internal, OutOfMemory], device, work)
}

/// The same for some kinds of error, since each costs a scope.
pub(crate) fn catch_only<T, const N: usize>(
    filters: [wgpu::ErrorFilter; N],
    device: &wgpu::Device,
    work: impl FnOnce() -> T,
) -> Result<T, GpuError> {
    let scopes = filters.map(|filter| device.push_error_scope(filter));
    let value = work();
    // Innermost first: running out of memory is the cause of the invalid objects that follow it.
    let errors = scopes.into_iter().rev().map(|scope| resolve(scope.pop()));
    match errors.fold(None, Option::or) {
        None => Ok(value),
        Some(error) => Err(error.into()),
    }
}

/// A native device's futures are born ready, and this is on every frame's path, so it allocates nothing.
fn resolve<T>(future: impl Future<Output = T>) -> T {
    let mut future = pin!(future);
    match future
        .as_mut()
        .poll(&mut Context::from_waker(Waker::noop()))
    {
        Poll::Ready(value) => value,
        Poll::Pending => pollster::block_on(future),
    }
}
