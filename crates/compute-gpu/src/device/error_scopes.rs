//! Catching the device's errors before the host's handler sees them.

use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};

use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};

use super::platform::IS_BROWSER;
use crate::model::GpuError;

/// The error that some work caused, if any, once the device has said.
pub(crate) type LateError = Pin<Box<dyn Future<Output = Option<GpuError>> + Send>>;

/// Runs `work` and returns the first error it caused, which the host's handler then never sees.
///
/// A browser cannot answer at once. There the error is left to the [`catch_errors_later`] around
/// the compile or the frame, or around the first frame that uses what `work` made.
pub(crate) fn catch_errors<T>(
    device: &wgpu::Device,
    work: impl FnOnce() -> T,
) -> Result<T, GpuError> {
    catch_only([Validation, Internal, OutOfMemory], device, work)
}

/// Catches only some kinds of error, since each kind costs a scope.
pub(crate) fn catch_only<T, const N: usize>(
    filters: [wgpu::ErrorFilter; N],
    device: &wgpu::Device,
    work: impl FnOnce() -> T,
) -> Result<T, GpuError> {
    if IS_BROWSER {
        return Ok(work());
    }
    let scopes = filters.map(|filter| device.push_error_scope(filter));
    let value = work();
    // Innermost first: running out of memory is the cause of the invalid objects that follow it.
    let errors = scopes.into_iter().rev().map(|scope| resolve(scope.pop()));
    match errors.fold(None, Option::or) {
        None => Ok(value),
        Some(error) => Err(error.into()),
    }
}

/// Runs `work`, and gives a future of the first error it caused that no inner scope has caught.
pub(crate) fn catch_errors_later<T>(
    device: &wgpu::Device,
    work: impl FnOnce() -> T,
) -> (T, LateError) {
    let scopes = [Validation, Internal, OutOfMemory].map(|filter| device.push_error_scope(filter));
    let value = work();
    let answers = Vec::from_iter(scopes.into_iter().rev().map(|scope| scope.pop()));
    let first_error = async move {
        for answer in answers {
            if let Some(error) = answer.await {
                return Some(error.into());
            }
        }
        None
    };
    (value, Box::pin(first_error))
}

/// Waits for a future. A native device's are born ready, and then nothing is allocated.
fn resolve<T>(future: impl Future<Output = T>) -> T {
    let mut future = pin!(future);
    let mut context = Context::from_waker(Waker::noop());
    match future.as_mut().poll(&mut context) {
        Poll::Ready(value) => value,
        Poll::Pending => pollster::block_on(future),
    }
}
