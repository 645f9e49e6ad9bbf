//! The example on an X server of its own. Where there is no Xvfb, `--skip window` leaves these out.

#[cfg(target_os = "linux")]
mod oracle;
#[cfg(target_os = "linux")]
mod window;
