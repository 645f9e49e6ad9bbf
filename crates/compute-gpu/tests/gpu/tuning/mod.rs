//! Tuned programs give the plain one's results, and the fastest of them is found.

mod choosing;
mod kernels;
mod oracle;
mod passes;
mod shapes_of_code;
