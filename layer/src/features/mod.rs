//! What the layer does for its user. No feature imports another: a hook hands one's result to the next.

pub(crate) mod code;
pub(crate) mod deferred;
pub(crate) mod emulate;
pub(crate) mod hide;
pub(crate) mod live;
