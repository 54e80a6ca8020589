//! without features
//! refused DemoteToHelperInvocation
#version 450
void main() { if (dFdx(gl_FragCoord.x) < 1) discard; }
