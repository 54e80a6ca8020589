//! Direct3D shaders under Wine and DXVK, in a container like Steam's, and under an imitation of DXVK.
//!
//! Runs under Wine are judged by their output. Its server kills a program that takes a second to
//! exit, as any may on a busy machine.

mod bisect;
mod code;
mod game;
mod imitation;
mod live;
mod replace;
mod run;

vkmend_testbed::harness!();
