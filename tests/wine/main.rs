//! Direct3D shaders under Wine and DXVK, in a container like Steam's, and under an imitation of DXVK.

mod bisect;
mod game;
mod imitation;
mod replace;
mod run;

vkmend_testbed::harness!();
