//! The inventory of a compute runtime's GPU resources, as plain data.
